import type { ComponentChildren } from "preact";
import type { LatestHandoff } from "../../../../../desk/journal/handoff.ts";
import type { UsageTotal } from "../../../../../engine/records/usage.ts";
import type { JournalEntry, MissionLog, RunTree, TreeJob } from "../../../api/workflow/mission-log.ts";
import { inertText } from "../../inert.ts";
import { CommandBox, Hint } from "../../parts/command.tsx";
import {
  countOf,
  formatCost,
  formatCount,
  formatDuration,
  NONE,
  Time,
  UsageText,
} from "../../parts/format.tsx";
import { Facts, PageHeader, Section } from "../../parts/layout.tsx";
import { EmptyState, Unreadable } from "../../parts/loaded.tsx";
import { RunOutcome } from "../../parts/run-standing.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { linkTo } from "../../parts/url.ts";
import { StandingBadge, WorkTime } from "../job/standing.tsx";
import { JobCounts } from "./job-counts.tsx";
import { StageSection } from "./stage-graph.tsx";

/** Deeper jobs stand at this depth, so that a name always has room. */
const DEEPEST = 8;

function RunCard({ run, decisionsOf }: { run: RunTree } & Pick<Props, "decisionsOf">) {
  const { id, title, flow, project, task, created_at, standing, reason, next, jobs, omitted } = run;

  return (
    <article class="card mission-run">
      <header>
        <div class="mission-run-title">
          <h3>
            <a href={linkTo.job(id)}>{title}</a>
          </h3>
          <StateBadge state={standing} />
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
          {Object.keys(run.usage).length > 0 && <UsageText usage={run.usage} />}
        </div>
        <RunOutcome run={run} />
        {reason && <p class="mission-text">{reason}</p>}
        {decisionsOf && (next || standing === "running") ? decisionsOf(id) : next && <Hint text={next} />}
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
          <a href={linkTo.job(id)}>{countOf(omitted, "more job")}</a>, which the totals count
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
        <UsageText usage={usage} only="cost" />
      </span>
      <span class="mission-standing">
        <StandingBadge job={job} />
      </span>
    </li>
  );
}

interface Props {
  log: MissionLog;
  back?: { href: string; label: string };
  /** What follows each list, to say that there is more. */
  olderRuns?: ComponentChildren;
  olderNotes?: ComponentChildren;
  /** What a person can do about a run, in place of its hint. */
  decisionsOf?(run: string): ComponentChildren;
}

/** It fetches nothing, so the page and the exported report are the same. */
export function MissionLogView({ log, back, olderRuns, olderNotes, decisionsOf }: Props) {
  const { label, description, outcome, state, status, projects, last_activity, plan, handoff, faults } = log;

  return (
    <div class="column">
      <PageHeader
        title={label}
        badge={<StateBadge state={outcome ?? state} />}
        summary={description !== label && description}
        back={back}
      >
        <div class="mission-meta">
          {outcome && <span class="count">{state}</span>}
          {status && <span class="count">status: {status.replaceAll("_", " ")}</span>}
          {projects.length > 0 && <span>{projects.join(", ")}</span>}
          {last_activity && (
            <span>
              Last activity <Time at={last_activity} />
            </span>
          )}
        </div>
      </PageHeader>

      <Unreadable faults={faults} />
      {state !== "defined" && <Totals log={log} />}
      {plan && <StageSection plan={plan} />}

      {state === "defined" ? (
        <EmptyState title="It has not run yet" command={`deskmoot workflow run ${label}`}>
          Its stages are in <code>{log.definition}</code>.
        </EmptyState>
      ) : (
        <div class="with-aside">
          <Section title="Runs" count={log.run_count}>
            {log.runs.map((run) => (
              <RunCard key={run.id} run={run} decisionsOf={decisionsOf} />
            ))}
            {olderRuns}
          </Section>
          <div class="column">
            {handoff && <ResumeCard handoff={handoff} />}
            <Section title="Journal" count={log.note_count}>
              <Journal label={label} notes={log.notes} />
              {olderNotes}
            </Section>
          </div>
        </div>
      )}
    </div>
  );
}

function Journal({ label, notes }: { label: string; notes: JournalEntry[] }) {
  if (notes.length === 0) {
    return (
      <div class="card padded stack">
        <p class="muted">No notes yet. A note tells whoever comes next what happened.</p>
        <CommandBox command={`deskmoot workflow note ${label} "What happened"`} />
      </div>
    );
  }

  return (
    <ol class="card padded plain-list mission-journal">
      {notes.map(({ id, author, body, created_at, status, remembered }) => (
        <li key={id}>
          <div class="mission-meta">
            {author && <strong>{author}</strong>}
            <Time at={created_at} />
            {status !== undefined && (
              <span class="count">status: {status.replaceAll("_", " ") || "unset"}</span>
            )}
            {remembered && <span class="count">remembered</span>}
          </div>
          <p class="mission-text">{body}</p>
        </li>
      ))}
    </ol>
  );
}

/** Where the coordinator last sat, and how to take its session up again. */
function ResumeCard({ handoff }: { handoff: LatestHandoff }) {
  const { pane, session, workdir, runtime, resume, author, updated_at } = handoff;

  return (
    <Section title="Resume" aside={<Time at={updated_at} />}>
      <div class="card padded stack mission-resume">
        <Facts
          facts={{
            Coordinator: author,
            Runtime: runtime,
            Pane: pane,
            Session: session && <code>{session}</code>,
            Folder: workdir && <code>{workdir}</code>,
          }}
        />
        <ResumeCommand command={resume} />
      </div>
    </Section>
  );
}

function ResumeCommand({ command }: { command: string | null }) {
  if (command === null) return <p class="muted small">A resume command needs the session's full UUID.</p>;

  // With its control characters spelt out, the command would lead to another folder.
  if (inertText(command) !== command) {
    return <p class="muted small">The folder's name has control characters, so no command is offered.</p>;
  }
  return <CommandBox command={command} />;
}

type Figure = NonNullable<UsageTotal["unknown"]>[number];

function Totals({ log: { job_counts, duration_ms, usage } }: { log: MissionLog }) {
  const figures = {
    "Time at work": duration_ms > 0 ? formatDuration(duration_ms) : NONE,
    "Tokens in": spell(usage, "input_tokens", formatCount),
    "Tokens out": spell(usage, "output_tokens", formatCount),
    Cost: spell(usage, "cost_usd", formatCost),
  };

  return (
    <dl class="card mission-totals">
      <div>
        <dt>Jobs</dt>
        <dd>
          <JobCounts counts={job_counts} />
        </dd>
      </div>
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class="mission-total">{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

function spell(usage: UsageTotal, figure: Figure, format: (amount: number) => string) {
  const amount = usage[figure];
  if (amount === undefined)
    return <span class="muted">{usage.unknown?.includes(figure) ? "unknown" : NONE}</span>;

  return (
    <>
      {usage.partial?.includes(figure) && <small>at least </small>}
      {format(amount)}
      {figure === "cost_usd" && usage.estimated_usd !== undefined && <small> (estimate)</small>}
    </>
  );
}
