import { taskWords } from "../../../features/status/next-step.ts";
import type { TaskSummary } from "../../../features/status/task-summary.ts";
import type { TaskDetail } from "../api/task/detail.ts";
import { FileFrame, FileLines, FindingsApart, findingsIn, LineCounts } from "../web/pages/task/diff-view.tsx";
import { FindingNote } from "../web/pages/task/finding-note.tsx";
import { GateView } from "../web/pages/task/gate-view.tsx";
import { Rounds } from "../web/pages/task/rounds.tsx";
import { BriefSection, Criteria, TaskFacts } from "../web/pages/task/task-facts.tsx";
import { CommandBox, Commit } from "../web/parts/command.tsx";
import { countOf } from "../web/parts/format.ts";
import { Facts, PageHeader, Section } from "../web/parts/layout.tsx";
import { Markdown } from "../web/parts/markdown.tsx";
import { StateBadge } from "../web/parts/state-badge.tsx";
import type { TaskContent } from "./task-content.ts";

/** The parts of the task's page in one column, with the diff already read. */
export function TaskReport({ detail, gate, change }: TaskContent) {
  const { project, id, title, body } = detail.task;

  return (
    <>
      <PageHeader
        title={title}
        badge={<StateBadge state={detail.standing} />}
        summary={<code>{`${project}/${id}`}</code>}
      />
      <Standing {...detail} />
      <BriefSection title={title} body={body} />
      <Criteria criteria={detail.criteria} />
      {gate && <GateView gate={gate} />}
      <Rounds detail={detail} />
      <Changes detail={detail} change={change} />
    </>
  );
}

function Standing(detail: TaskDetail) {
  const { attention, dependencies, dependents } = detail;
  const named = (tasks: TaskSummary[]): string => tasks.map(({ id }) => id).join(", ");
  const concerns = attention.filter(({ reason }) => reason);

  return (
    <div class="card padded stack">
      <TaskFacts {...detail} />
      {dependencies.length + dependents.length > 0 && (
        <Facts facts={{ "Depends on": named(dependencies), "Needed by": named(dependents) }} />
      )}
      {concerns.map(({ kind, subject, reason }) => (
        <div key={`${kind} ${subject}`} class="row">
          <StateBadge state={kind} />
          <Markdown text={reason ?? ""} />
        </div>
      ))}
    </div>
  );
}

function Changes({ detail, change }: Pick<TaskContent, "detail" | "change">) {
  if ("absent" in change) {
    return (
      <Section title="Changes">
        <p class="muted">{change.absent}</p>
      </Section>
    );
  }

  const { base, commit, total, added, removed, findings } = change.list;
  const paths = new Set<string | null>(change.shown.map(({ file }) => file.path));
  const unseen = findings.filter(({ place, file }) => place === "in-file" && !paths.has(file));
  const range = (
    <>
      <Commit id={base} /> → <Commit id={commit} /> <LineCounts added={added} removed={removed} />
    </>
  );

  return (
    <Section title="Changes" count={total} aside={range}>
      <FindingsApart findings={findings} />
      {change.shown.map(({ file, diff }) => {
        const own = findingsIn(file.path, findings);
        return (
          <FileFrame key={file.path} file={file} findings={own.length} open>
            <FileLines diff={diff} findings={own} />
          </FileFrame>
        );
      })}
      {paths.size < total && (
        <>
          <p class="muted">The report leaves out {countOf(total - paths.size, "more file")}.</p>
          <CommandBox command={`deskmoot task diff ${taskWords(detail.task)}`} />
          {unseen.map((finding, index) => (
            <FindingNote key={index} finding={finding} />
          ))}
        </>
      )}
    </Section>
  );
}
