import "./job.css";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { show, timeline } from "../../api/jobs.ts";
import { Decide } from "../actions/decide.tsx";
import { type QueryState, useQuery } from "../data.ts";
import { Commit, withCode } from "../parts/command.tsx";
import { Elapsed, formatCost, formatDuration, NONE, Time, UsageText } from "../parts/format.tsx";
import { Facts, PageHeader, Section } from "../parts/layout.tsx";
import { EmptyState, Loaded, Unreadable } from "../parts/loaded.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { RunOutcome } from "../parts/run-standing.tsx";
import { lookOf, StateBadge } from "../parts/state-badge.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { linkTo, useParam } from "../parts/url.ts";
import { Log } from "./job/log.tsx";
import { Result, type Shown, type ShownJob } from "./job/result.tsx";
import { StandingBadge, WorkTime } from "./job/standing.tsx";
import { Timeline, type TimelineData } from "./job/timeline.tsx";

export default function JobPage({ id }: { id: string }) {
  const [page] = useParam("page");
  const answer = useQuery<typeof show>("jobs/show", { id });
  const lanes = useQuery<typeof timeline>("jobs/timeline", { id, page });

  return (
    <>
      {!answer.data && answer.error && <PageHeader title={id} back={{ href: "/jobs", label: "Jobs" }} />}
      <Loaded answer={answer}>
        {({ run, job }) =>
          job ? (
            <JobView key={job.id} job={job} run={run} timeline={lanes} />
          ) : (
            <RunView run={run} timeline={lanes} />
          )
        }
      </Loaded>
    </>
  );
}

const RUN_HEADINGS: Partial<Record<Shown["run"]["standing"], string>> = {
  paused: "It waits for you",
  failed: "Why it failed",
  interrupted: "Its runner has stopped",
  ready: "Ready to land",
  queued: "It waits for a worker",
  shut: "Its gate has shut",
};

function RunView({ run, timeline: answer }: { run: Shown["run"]; timeline: QueryState<TimelineData> }) {
  const timeline = answer.data;
  const atWork = timeline?.rows.find(({ standing }) => standing === "running" || standing === "unattended");
  const hasEnded = run.reason || run.sequel || run.verdict;

  return (
    <>
      <PageHeader
        title={run.title}
        badge={<StateBadge state={run.standing === "merged" ? "landed" : run.standing} />}
        summary={<code>{run.id}</code>}
        back={{ href: "/jobs", label: "Jobs" }}
      />
      <div class="card padded">
        <Facts
          facts={{
            Flow: run.flow,
            ...placeFacts(run),
            "Conducted by": run.parent && <a href={linkTo.job(run.parent)}>{run.parent}</a>,
            Started: <Time at={run.created_at} />,
            "Time at work": run.duration_ms > 0 && formatDuration(run.duration_ms),
            Tokens: timeline && <UsageText usage={timeline.usage} only="tokens" />,
            Cost: timeline && <UsageText usage={timeline.usage} only="cost" />,
            "Cost bound": run.max_cost !== undefined && formatCost(run.max_cost),
          }}
        />
      </div>
      {atWork && (
        <Log key={atWork.id} id={atWork.id} title={`Log of ${atWork.title}`} live stamp={atWork.standing} />
      )}
      <WayForward
        title={RUN_HEADINGS[run.standing] ?? (hasEnded ? "How it ended" : undefined)}
        state={run.standing}
        run={run}
      >
        <RunOutcome run={run} />
        {run.reason && <Markdown text={run.reason} />}
      </WayForward>
      <Unreadable faults={timeline?.faults ?? []} />
      <Loaded answer={answer}>{(data) => data.total > 0 && <Timeline data={data} />}</Loaded>
      {timeline?.total === 0 && (
        <EmptyState title="No jobs in this run">Each job shows here as soon as it is planned.</EmptyState>
      )}
      {run.answers.length > 0 && (
        <Section title="Your answers" count={run.answers.length}>
          {run.answers.map(({ at, verb, text }) => (
            <div key={at} class="card padded">
              <div class="muted small">
                {verb ?? "answer"} · <Time at={at} />
              </div>
              <Markdown text={text} />
            </div>
          ))}
        </Section>
      )}
    </>
  );
}

interface WayProps {
  title?: string;
  state: string;
  run: Shown["run"];
  children: ComponentChildren;
}

/** Why work has stopped, and what takes it further. */
function WayForward({ title, state, run, children }: WayProps) {
  return (
    <section class={`card padded stack decide-card job-way tone-${lookOf(state).tone}`} aria-label="Next">
      {title && <h2>{title}</h2>}
      <Decide subject={{ run: run.id }}>{children}</Decide>
    </section>
  );
}

function placeFacts({ project, task, workflow }: Shown["run"]) {
  return {
    Task: project && task && (
      <a href={linkTo.task(project, task)}>
        {project}/{task}
      </a>
    ),
    Project: !task && project,
    Workflow: workflow && <a href={linkTo.workflow(workflow)}>{workflow}</a>,
  };
}

type Row = ShownJob["attempts"][number] & { number: number; live: boolean };

const COLUMNS: Column<Row>[] = [
  { heading: "No.", wideOnly: true, cell: ({ number }) => number },
  { heading: "Agent", cell: ({ agent }) => agent ?? NONE },
  { heading: "Outcome", cell: (row) => <Outcome {...row} /> },
  { heading: "Started", wideOnly: true, cell: ({ started_at }) => <Time at={started_at} /> },
  {
    heading: "Time",
    numeric: true,
    cell: ({ started_at, ended_at, live }) =>
      ended_at || live ? <Elapsed from={started_at} to={ended_at} /> : "unknown",
  },
  { heading: "Usage", numeric: true, wideOnly: true, cell: ({ usage }) => <UsageText usage={usage} /> },
];

function Attempts({ job, live }: { job: ShownJob; live: boolean }) {
  const rows = job.attempts.map((attempt, index) => ({
    ...attempt,
    number: index + 1,
    live: live && index === job.attempts.length - 1,
  }));
  return (
    <Section title="Attempts" count={rows.length}>
      <Table label="Attempts" columns={COLUMNS} rows={rows} rowKey={({ number }) => String(number)} />
    </Section>
  );
}

function Outcome({ failure, ended_at, live }: Row) {
  if (!failure)
    return ended_at ? (
      <StateBadge state="done" label="finished" />
    ) : (
      <StateBadge state={live ? "running" : "interrupted"} />
    );
  return (
    <div class="job-attempt">
      <StateBadge state="failed" label={failure.kind.replaceAll("_", " ")} /> {failure.message}
    </div>
  );
}

const HEADINGS: Partial<Record<ShownJob["standing"], string>> = {
  failed: "Why it failed",
  cancelled: "It was cancelled",
  blocked: "A job that it needs did not succeed",
  paused: "It waits for you",
  interrupted: "Its runner has stopped",
  unattended: "It works on, but its runner has stopped",
};

/** The buttons are the run's, and must not be read as what an earlier job of it came to. */
const OF_ITS_RUN: typeof RUN_HEADINGS = {
  paused: "Its run waits for you",
  failed: "Its run has failed",
  interrupted: "Its runner has stopped",
  ready: "Its run has ended, and is ready to land",
  shut: "Its run has ended, and the gate has shut",
};

interface Props {
  job: ShownJob;
  run: Shown["run"];
  timeline: QueryState<TimelineData>;
}

function JobView({ job, run, timeline }: Props) {
  const live = job.standing === "running" || job.standing === "unattended";
  const holdsUpRun = (job.setback === "blocked" || job.setback === "escalated") && run.standing === "paused";
  const standing = holdsUpRun ? "paused" : job.standing;
  const heading = HEADINGS[standing];
  // A transcript that was being watched keeps its place when the job ends.
  const [isLogFirst] = useState(live);
  const log = <Log id={job.id} live={live} stamp={`${job.standing} ${job.attempts.length}`} />;
  const jobLink = (id: string, name = id.replace(`${run.id}.`, "")) => (
    <a key={id} href={linkTo.job(id)}>
      {name}
    </a>
  );

  return (
    <>
      <PageHeader
        title={job.title}
        badge={<StandingBadge job={job} />}
        summary={<code>{job.id}</code>}
        back={{ href: linkTo.job(run.id), label: run.title }}
      />
      <div class="card padded">
        <Facts
          facts={{
            Action: job.action,
            Agent: job.agent,
            Model: job.model,
            ...placeFacts(run),
            Seat: job.seat && <a href={linkTo.seat(job.seat)}>{job.seat}</a>,
            Parent: job.parent && jobLink(job.parent),
            Needs: job.needs.length > 0 && (
              <span class="row">{job.needs.map(({ id, name }) => jobLink(id, name))}</span>
            ),
            Conducts: job.conducts && jobLink(job.conducts),
            "Carried from": job.carried_from && jobLink(job.carried_from),
            Branch: job.branch && <code>{job.branch}</code>,
            Commit: job.commit && <Commit id={job.commit} />,
            Created: <Time at={job.created_at} />,
            Time: <WorkTime job={job} />,
            Usage: Object.keys(job.usage).length > 0 && <UsageText usage={job.usage} />,
          }}
        />
      </div>
      {job.waits_for && <p class="notice tone-warn">{job.waits_for}</p>}
      {job.notices.map((notice) => (
        <p key={notice} class="notice tone-idle">
          {notice}
        </p>
      ))}
      {isLogFirst && log}
      <WayForward
        title={heading ?? OF_ITS_RUN[run.standing]}
        state={heading ? standing : run.standing}
        run={run}
      >
        {job.failure && <p class="job-failure">{job.failure.message}</p>}
        {job.failure?.hint && <p class="muted small decide-advice">{withCode(job.failure.hint)}</p>}
      </WayForward>
      {job.result && <Result result={job.result} />}
      {job.command && (
        <Section title="Command">
          <pre class="preformatted">{job.command}</pre>
        </Section>
      )}
      {!isLogFirst && log}
      {job.prompts.map(({ title, text }) => (
        <Section key={title} title={title}>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
          <pre class="card padded job-prompt" tabIndex={0}>
            {text}
          </pre>
        </Section>
      ))}
      {job.attempts.length > 0 && <Attempts job={job} live={live} />}
      <Loaded answer={timeline}>{(data) => <Timeline data={data} job={job} />}</Loaded>
    </>
  );
}
