import { Refusal } from "../../../base/refusal.ts";
import type { TaskName } from "../../../commands/call/fields.ts";
import { type TaskSummary, taskWords } from "../../../features/status/task-summary.ts";
import type { ShownFile } from "../../../git/changes.ts";
import type { Scope } from "../api/query.ts";
import { type FileList, listFiles, readChange } from "../api/task/changes.ts";
import { type Gate, readLocalGate, readTaskDetail, type TaskDetail } from "../api/task/detail.ts";
import { type FileDiff, readFileDiff } from "../api/task/file-diff.ts";
import {
  FileFrame,
  FileLines,
  FindingNote,
  FindingsApart,
  findingsIn,
  LineCounts,
} from "../web/pages/review/diff-view.tsx";
import { Rounds } from "../web/pages/task/rounds.tsx";
import { BriefSection, Criteria, GateView, TaskFacts } from "../web/pages/task/task-facts.tsx";
import { CommandBox, Commit } from "../web/parts/command.tsx";
import { countOf } from "../web/parts/format.tsx";
import { Facts, PageHeader, Section } from "../web/parts/layout.tsx";
import { Markdown } from "../web/parts/markdown.tsx";
import { StateBadge } from "../web/parts/state-badge.tsx";

/** Once a report holds this much of the diff, the remaining files are only counted. */
const MOST_LINES = 20_000;
const MOST_CHARACTERS = 2_000_000;

interface TaskContent {
  detail: TaskDetail;
  gate: Gate | undefined;
  change: { list: FileList; shown: { file: ShownFile; diff: FileDiff }[] } | { absent: string };
}

export async function readTaskReport(name: TaskName, scope: Scope): Promise<TaskContent> {
  const detail = await readTaskDetail(scope, name);
  const isUnderWay = detail.standing === "in_progress" || detail.standing === "review";

  return {
    detail,
    gate: isUnderWay ? await readLocalGate(scope.desk, name, scope.context.env) : undefined,
    change: await readDiffs(name, scope).catch((error) => {
      if (error instanceof Refusal) return { absent: error.message };
      throw error;
    }),
  };
}

async function readDiffs(name: TaskName, { desk, context }: Scope): Promise<TaskContent["change"]> {
  const change = await readChange(desk, name, context.env);
  const list = listFiles(change);
  const shown = [];
  const used = { lines: 0, characters: 0 };

  for (const file of list.files) {
    if (used.lines >= MOST_LINES || used.characters >= MOST_CHARACTERS) break;

    const diff = await readFileDiff(change, file.path);
    shown.push({ file, diff });
    for (const { text } of diff.hunks.flatMap(({ lines }) => lines)) {
      used.lines += 1;
      used.characters += text.length;
    }
  }
  return { list, shown };
}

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

  return (
    <div class="card padded stack">
      <TaskFacts {...detail} />
      {dependencies.length + dependents.length > 0 && (
        <Facts facts={{ "Depends on": named(dependencies), "Needed by": named(dependents) }} />
      )}
      {attention.map(({ kind, subject, reason }) => (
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
