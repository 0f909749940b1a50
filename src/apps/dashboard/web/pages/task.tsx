import "./task/task.css";
import type { TaskName } from "../../../../commands/call/fields.ts";
import type { TaskSummary } from "../../../../features/status/task-summary.ts";
import type { TaskDetail } from "../../api/task/detail.ts";
import type { detail, gate } from "../../api/tasks.ts";
import { Decide } from "../actions/decide.tsx";
import { useQuery } from "../data.ts";
import { CommandBox } from "../parts/command.tsx";
import { countOf } from "../parts/format.tsx";
import { PageHeader, Section } from "../parts/layout.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { linkTo } from "../parts/url.ts";
import { ChangesSection } from "./review/changes.tsx";
import { Candidates } from "./task/candidates.tsx";
import { Rounds } from "./task/rounds.tsx";
import { BriefSection, Criteria, GateView, TaskFacts } from "./task/task-facts.tsx";

const MOST_RELATED = 50;
const BACK = { href: "/tasks", label: "Tasks" };

export default function TaskPage({ project, id }: TaskName) {
  const answer = useQuery<typeof detail>("tasks/detail", { project, id });
  const { task, standing } = answer.data ?? {};

  return (
    <>
      <PageHeader
        title={task?.title ?? id}
        back={BACK}
        badge={standing && <StateBadge state={standing} />}
        summary={
          <code>
            {project}/{id}
          </code>
        }
      />
      <Loaded answer={answer}>
        {(data) => <TaskBody key={`${data.task.project}/${data.task.id}`} detail={data} />}
      </Loaded>
    </>
  );
}

function TaskBody({ detail }: { detail: TaskDetail }) {
  const { task, history, standing, next } = detail;
  const { project, id, body, title } = task;
  const diffOf = (round: number): string => `${linkTo.task(project, id)}?round=${round}`;
  const rounds = history.runs.flatMap((run) => run.rounds).filter(({ base, commit }) => base && commit);

  return (
    <>
      <TaskFacts {...detail} />
      <Next {...detail} />
      <div class="with-aside task-layout">
        <aside class="column" aria-label="Where the task stands">
          {(standing === "in_progress" || standing === "review") && (
            <LiveGate project={project} id={id} next={next?.command} />
          )}
          <Related title="Depends on" tasks={detail.dependencies} />
          <Related title="Needed by" tasks={detail.dependents} />
          <Threads {...detail} />
        </aside>
        <div class="column">
          <BriefSection title={title} body={body} />
          <Criteria criteria={detail.criteria} />
          <Rounds detail={detail} links={{ job: linkTo.job, diff: diffOf }} />
        </div>
      </div>
      <Candidates project={project} id={id} />
      <ChangesSection project={project} id={id} rounds={rounds.map(({ number }) => number)} diffOf={diffOf} />
    </>
  );
}

function Next({ task, next, attention, checkpoint }: TaskDetail) {
  const { project, id, run } = task;
  const concerns = attention.filter(({ reason }) => reason);

  return (
    <section class="card padded stack decide-card" aria-label="Next">
      <Decide subject={{ project, id }} showsChange>
        {concerns.map(({ kind, subject, reason }) => (
          <div key={`${kind} ${subject}`} class="round-step">
            <div>
              <StateBadge state={kind} />
            </div>
            <Markdown text={reason ?? ""} />
          </div>
        ))}
      </Decide>
      {run && next && (
        <p class="small">
          <a href={linkTo.job(run.root)}>See its run and the transcript</a>
        </p>
      )}
      {checkpoint && !run && <p class="muted small">Checkpoint: {checkpoint.summary}</p>}
      {next && !run && task.assignee && !task.blocker && <CommandBox command={next.command} />}
    </section>
  );
}

function LiveGate({ project, id, next }: TaskName & { next?: string }) {
  const answer = useQuery<typeof gate>("tasks/gate", { project, id });
  return <Loaded answer={answer}>{(data) => <GateView gate={data} next={next} />}</Loaded>;
}

function Related({ title, tasks }: { title: string; tasks: TaskSummary[] }) {
  if (tasks.length === 0) return null;

  return (
    <Section title={title} count={tasks.length}>
      <ul class="card plain-list divided">
        {tasks.slice(0, MOST_RELATED).map(({ project, id, title, status }) => (
          <li key={id} class="criterion">
            <a href={linkTo.task(project, id)}>{title}</a>
            <StateBadge state={status} />
          </li>
        ))}
        {tasks.length > MOST_RELATED && (
          <li class="muted">And {countOf(tasks.length - MOST_RELATED, "more task")}.</li>
        )}
      </ul>
    </Section>
  );
}

function Threads({ threads }: TaskDetail) {
  if (threads.length === 0) return null;

  return (
    <Section title="Threads" count={threads.length}>
      <ul class="card plain-list divided">
        {threads.map(({ id, subject }) => (
          <li key={id}>
            <a href={linkTo.thread(id)}>{subject}</a>
          </li>
        ))}
      </ul>
    </Section>
  );
}
