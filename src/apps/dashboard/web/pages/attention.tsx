import "./attention.css";
import { CircleCheck } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Group, overview } from "../../api/attention.ts";
import type { OutputOf } from "../../api/query.ts";
import { Decide, type Subject } from "../actions/decide.tsx";
import { useQuery } from "../data.ts";
import { ActionError } from "../parts/action.tsx";
import { CommandBox, withCode } from "../parts/command.tsx";
import { Filters, SearchBox } from "../parts/filters.tsx";
import { countOf, Elapsed, formatCount, Time, UsageText } from "../parts/format.tsx";
import { PageHeader, Section } from "../parts/layout.tsx";
import { EmptyState, Loaded, NoMatch } from "../parts/loaded.tsx";
import { lookOf, StateBadge } from "../parts/state-badge.tsx";
import { Pager } from "../parts/table.tsx";
import { linkTo, usePage, useParam } from "../parts/url.ts";
import type { QueryError } from "../request.ts";

const MOST_JOBS = 4;
const DECIDED = ["paused", "failed", "interrupted", "ready", "shut", "blocked", "unassigned"];
const TASK_STATES = ["done", "review", "in_progress", "todo"] as const;

/** What goes on without the reader. */
function Activity({ overview: { running, queues, counts, finished } }: { overview: Overview }) {
  return (
    <div class="attention-activity">
      <Running {...running} queued={counts.queued} />
      {queues.map((queue) => (
        <MergeQueue key={`${queue.repository} ${queue.target}`} {...queue} />
      ))}
      <TaskProgress tasks={counts.tasks} />
      {finished.length > 0 && <Finished finished={finished} />}
    </div>
  );
}

function Running({ total, runs, queued }: Overview["running"] & { queued?: number }) {
  return (
    <Section title="Running now" count={total} aside={<a href="/jobs">All jobs</a>}>
      <ul class="card plain-list divided attention-list">
        {runs.map((run) => (
          <Run key={run.run} {...run} />
        ))}
        {total === 0 && <li class="muted">No agent is at work.</li>}
        {total > runs.length && <li class="muted">And {formatCount(total - runs.length)} more.</li>}
        {queued && <li class="muted">{countOf(queued, "run")} left to the board's workers.</li>}
      </ul>
    </Section>
  );
}

function Run({ run, title, elsewhere, started_at, jobs }: Overview["running"]["runs"][number]) {
  return (
    <li>
      <a class="attention-title" href={linkTo.job(run)}>
        {title}
      </a>
      <div class="attention-line">
        <StateBadge state="running" label={elsewhere ? "on another machine" : undefined} />
        <Elapsed from={started_at} />
      </div>
      {jobs.slice(0, MOST_JOBS).map(({ id, name, agent, waiting }) => (
        <div key={id} class="attention-line">
          <a href={linkTo.job(id)}>{name}</a>
          <span>{waiting ?? agent}</span>
        </div>
      ))}
      {jobs.length > MOST_JOBS && <div class="attention-line">And {jobs.length - MOST_JOBS} more.</div>}
    </li>
  );
}

function MergeQueue({ target, landings }: Overview["queues"][number]) {
  return (
    <Section title={`Merge queue for ${target}`} count={landings.length}>
      <ol class="card plain-list divided attention-list">
        {landings.map(({ task, run, state }) => (
          <li key={run}>
            <div class="attention-line">
              <a href={linkTo.job(run)}>{task}</a>
              <StateBadge state={state} />
            </div>
          </li>
        ))}
      </ol>
    </Section>
  );
}

function TaskProgress({ tasks }: Pick<Overview["counts"], "tasks">) {
  const shares = TASK_STATES.map((state) => ({ state, count: tasks[state] ?? 0, ...lookOf(state) }));
  const filled = shares.filter(({ count }) => count > 0);
  if (filled.length === 0) return null;

  return (
    <Section title="Tasks" aside={<a href="/tasks">Open the board</a>}>
      <div class="card padded stack">
        <div class="attention-bar">
          {filled.map(({ state, count, tone }) => (
            <span key={state} class={`tone-${tone}`} style={{ flexGrow: count }} />
          ))}
        </div>
        <dl class="attention-legend">
          {shares.map(({ state, count, tone, Icon, word }) => (
            <div key={state} class={`tone-${tone}`}>
              <dt>
                <Icon size={14} />
                {word}
              </dt>
              <dd>{formatCount(count)}</dd>
            </div>
          ))}
        </dl>
      </div>
    </Section>
  );
}

function Finished({ finished }: Pick<Overview, "finished">) {
  return (
    <Section title="Finished lately">
      <ul class="card plain-list divided attention-list">
        {finished.map(({ run, title, outcome, ended_at }) => (
          <li key={run}>
            <a class="attention-title" href={linkTo.job(run)}>
              {title}
            </a>
            <div class="attention-line">
              <StateBadge state={outcome} />
              <Time at={ended_at} />
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}

const TILES: Record<Group, { label: string; state: string }> = {
  paused: { label: "Paused", state: "paused" },
  failed: { label: "Failed", state: "failed" },
  ready: { label: "To land or judge", state: "ready" },
  blocked: { label: "Blocked or stale", state: "blocked" },
  mail: { label: "Unanswered", state: "owed" },
  other: { label: "Other", state: "waiting" },
};

/** The counts, each of which filters the list. */
function GroupTiles({ groups }: Pick<Overview, "groups">) {
  const [chosen, choose] = useParam("group");

  return (
    <div class="attention-tiles">
      {groups.map(({ name, count }) => {
        const { tone, Icon } = lookOf(TILES[name].state);
        return (
          <button
            key={name}
            type="button"
            class={`card tone-${count > 0 ? tone : "idle"}`}
            aria-pressed={name === chosen}
            onClick={() => choose(name === chosen ? "" : name)}
          >
            <span class="attention-tile-label">{TILES[name].label}</span>
            <strong class={count > 0 ? "" : "muted"}>{formatCount(count)}</strong>
            <Icon size={16} />
          </button>
        );
      })}
    </div>
  );
}

export default function Attention() {
  const [group] = useParam("group");
  const [q] = useParam("q");
  const page = usePage();
  const answer = useQuery<typeof overview>("attention/overview", { group, q, page: page > 1 && page });

  return (
    <>
      <PageHeader title="Attention" summary={answer.data && summaryOf(answer.data)}>
        <Filters>
          <SearchBox label="Search what needs you" />
        </Filters>
      </PageHeader>
      <Loaded answer={answer}>
        {(data) => (isUnused(data) ? <FirstSteps /> : <Board overview={data} />)}
      </Loaded>
    </>
  );
}

function summaryOf({ concerns, running }: Overview): string {
  const needs =
    concerns === 0
      ? "Nothing needs you"
      : `${countOf(concerns, "thing")} need${concerns === 1 ? "s" : ""} you`;
  return running.total === 0 ? `${needs}.` : `${needs}, with ${countOf(running.total, "run")} under way.`;
}

function isUnused({ concerns, counts }: Overview): boolean {
  return concerns + counts.runs + Object.keys(counts.tasks).length === 0;
}

function FirstSteps() {
  return (
    <EmptyState title="Nothing here yet" command='deskmoot run "Fix the retry bug" --check "npm test"'>
      <a href="/start">Give an agent a goal</a> in any Git repository. Its progress, its questions and its
      branch show here as they come.
    </EmptyState>
  );
}

function Board({ overview }: { overview: Overview }) {
  const [last, setLast] = useState<{ concern: Concern; refusal?: QueryError }>();
  // The change for which an action is refused may also take its row away, and the refusal with it.
  const isRowGone = last?.refusal && !overview.rows.some((row) => keyOf(row) === keyOf(last.concern));

  return (
    <>
      {overview.concerns > 0 && <GroupTiles groups={overview.groups} />}
      <div class="with-aside">
        <section class="stack" aria-label="Needs you">
          {isRowGone && (
            <div class="card padded stack">
              <strong>{last.concern.title ?? last.concern.subject}</strong>
              <ActionError error={last.refusal} />
            </div>
          )}
          <Concerns overview={overview} onAnswer={(concern, refusal) => setLast({ concern, refusal })} />
          <Pager {...overview} />
        </section>
        <Activity overview={overview} />
      </div>
    </>
  );
}

interface Answering {
  onAnswer(concern: Concern, refusal: QueryError | undefined): void;
}

function keyOf({ kind, next, subject, run }: Concern): string {
  return kind === "owed" ? next : `${subject} ${run}`;
}

function Concerns({ overview: { concerns, rows, total }, onAnswer }: { overview: Overview } & Answering) {
  if (concerns === 0) {
    return (
      <EmptyState title="All clear" icon={CircleCheck} tone="good">
        Questions, failures and branches that are ready to land will show here.
      </EmptyState>
    );
  }
  if (total === 0) return <NoMatch noun="concern" />;

  return (
    <ul class="card plain-list divided">
      {rows.map((concern) => (
        <ConcernRow key={keyOf(concern)} concern={concern} onAnswer={onAnswer} />
      ))}
    </ul>
  );
}

function ConcernRow({ concern, onAnswer }: { concern: Concern } & Answering) {
  const { kind, subject, title, reason, next, since, usage, workflow, run } = concern;
  const href = linkOf(concern);
  const name = title ?? subject;
  const decidable = subjectOf(concern);
  const command = <CommandBox command={next} />;
  const why = reason && (
    <p class={kind === "paused" ? "attention-reason attention-question" : "attention-reason"}>
      {withCode(reason)}
    </p>
  );

  return (
    <li class={`attention-concern tone-${lookOf(kind).tone}`}>
      <div class="attention-concern-head">
        <StateBadge state={kind} />
        <h2>{href ? <a href={href}>{name}</a> : name}</h2>
        <div class="attention-details">
          {title && subject.includes("/") && <span title={subject}>{subject.split("/")[0]}</span>}
          {workflow && workflow !== title && <a href={linkTo.workflow(workflow)}>{workflow}</a>}
          {run && <a href={linkTo.job(run)}>{run}</a>}
          {usage?.cost_usd !== undefined && <UsageText usage={usage} only="cost" />}
          <Time at={since} />
        </div>
      </div>

      {decidable ? (
        <Decide subject={decidable} otherwise={command} onAnswer={(refusal) => onAnswer(concern, refusal)}>
          {why}
        </Decide>
      ) : (
        <>
          {why}
          {command}
        </>
      )}
    </li>
  );
}

/** What the concern is decided on. The others are mended in a terminal. */
function subjectOf({ kind, subject, run }: Concern): Subject | undefined {
  if (kind === "owed") return { message: subject };
  if (!DECIDED.includes(kind)) return undefined;

  const [project = "", id = ""] = subject.split("/");
  return run ? { run } : { project, id };
}

function linkOf({ kind, subject, run, thread }: Concern): string | undefined {
  if (kind === "unreadable" || kind === "conflict") return undefined;
  if (kind === "owed") return thread && linkTo.message(thread, subject);
  if (kind === "stale" || kind === "mail-waiting") return linkTo.seat(subject);
  return subject === run ? linkTo.job(subject) : linkTo.taskNamed(subject);
}

type Overview = OutputOf<typeof overview>;
type Concern = Overview["rows"][number];
