import { linkTo } from "../../links.ts";
import { formatCount, plural } from "../../parts/format.ts";
import { Section } from "../../parts/section.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { lookOf } from "../../parts/states.ts";
import { Duration, Time } from "../../parts/time.tsx";
import type { Overview } from "./overview.ts";

const MOST_JOBS = 4;
const TASK_STATES = ["done", "review", "in_progress", "todo"] as const;

/** What goes on without the reader. */
export function Activity({ overview: { running, queues, counts, finished } }: { overview: Overview }) {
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
        {queued && <li class="muted">{plural(queued, "run")} left to the board's workers.</li>}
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
        <Duration from={started_at} />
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
