import type { RunTree, TreeJob } from "../../../api/workflow/run-tree.ts";
import { linkTo } from "../../links.ts";
import { formatDuration, plural } from "../../parts/format.ts";
import { Hint } from "../../parts/hint.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { Time } from "../../parts/time.tsx";
import { Usage } from "../../parts/usage.tsx";
import { Standing, WorkTime } from "../job/standing.tsx";

/** Deeper jobs stand at this depth, so that a name always has room. */
const DEEPEST = 8;

export function RunCard({ run }: { run: RunTree }) {
  const { id, title, flow, project, task, created_at, state, reason, hint, jobs, omitted } = run;

  return (
    <article class="card mission-run">
      <header>
        <div class="mission-run-title">
          <h3>
            <a href={linkTo.job(id)}>{title}</a>
          </h3>
          <StateBadge state={state} />
        </div>
        <div class="mission-meta">
          <code>{id}</code>
          <span>{flow}</span>
          {project && task ? (
            <a href={linkTo.task(project, task)}>{`${project}/${task}`}</a>
          ) : (
            project && <span>{project}</span>
          )}
          <Time at={created_at} />
          {run.duration_ms > 0 && <span>{formatDuration(run.duration_ms)}</span>}
          {Object.keys(run.usage).length > 0 && <Usage usage={run.usage} />}
        </div>
        {reason && <p class="mission-text">{reason}</p>}
        {hint && <Hint text={hint} />}
      </header>

      {jobs.length > 0 && (
        <ol class="plain-list mission-tree">
          {jobs.map((job) => (
            <JobLine key={job.id} job={job} />
          ))}
        </ol>
      )}
      {omitted > 0 && (
        <p class="mission-omitted">
          <a href={linkTo.job(id)}>{plural(omitted, "more job")}</a>, which the totals count
        </p>
      )}
    </article>
  );
}

function JobLine({ job }: { job: TreeJob }) {
  const { id, name, depth, agent, outcome, superseded, usage } = job;

  return (
    <li>
      {depth > 0 && <span class="visually-hidden">Level {depth + 1}:</span>}
      {Array.from({ length: Math.min(depth, DEEPEST) }, (_, level) => (
        <span key={level} class="mission-stem" />
      ))}
      <div class="mission-job">
        <a href={linkTo.job(id)}>{name}</a>
        {agent && <span class="small">{agent}</span>}
        {superseded && <span class="count">superseded</span>}

        {outcome && <span class="muted small">{outcome}</span>}
      </div>
      <span class="mission-figure">
        <WorkTime job={job} />
      </span>
      <span class="mission-figure mission-cost">
        <Usage usage={usage} only="cost" />
      </span>
      <span class="mission-standing">
        <Standing job={job} />
      </span>
    </li>
  );
}
