import type { QueryState } from "../../data.ts";
import { linkTo } from "../../links.ts";
import { EmptyState } from "../../parts/empty-state.tsx";
import { formatCost } from "../../parts/format.ts";
import { Facts, PageHeader, Section } from "../../parts/layout.tsx";
import { Loaded, Unreadable } from "../../parts/loaded.tsx";
import { Markdown } from "../../parts/markdown.tsx";
import { lookOf, StateBadge } from "../../parts/state-badge.tsx";
import { Elapsed, Time } from "../../parts/time.tsx";
import { UsageText } from "../../parts/usage.tsx";
import { Log } from "./log.tsx";
import type { Shown } from "./result.tsx";
import { WayForward } from "./standing.tsx";
import { Timeline, type TimelineData } from "./timeline.tsx";

const RUN_HEADINGS: Partial<Record<Shown["run"]["state"], string>> = {
  paused: "It waits for you",
  failed: "Why it failed",
  interrupted: "Its runner has stopped",
  ready: "Ready to land",
  queued: "It waits for a worker",
};

export function RunView({ run, timeline: answer }: { run: Shown["run"]; timeline: QueryState<TimelineData> }) {
  const timeline = answer.data;
  const atWork = timeline?.rows.find(({ standing }) => standing === "running" || standing === "unattended");
  const isTimed = run.ended_at !== undefined || run.state !== "interrupted";

  return (
    <>
      <PageHeader
        title={run.title}
        badge={<StateBadge state={run.state === "merged" ? "landed" : run.state} />}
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
            Elapsed: isTimed && <Elapsed from={run.created_at} to={run.ended_at} />,
            Tokens: timeline && <UsageText usage={timeline.usage} only="tokens" />,
            Cost: timeline && <UsageText usage={timeline.usage} only="cost" />,
            "Cost bound": run.max_cost !== undefined && formatCost(run.max_cost),
          }}
        />
      </div>
      {(run.reason || run.next) && (
        <WayForward
          title={RUN_HEADINGS[run.state] ?? "How it ended"}
          tone={lookOf(run.state).tone}
          hints={[run.next]}
        >
          {run.reason && <Markdown text={run.reason} />}
        </WayForward>
      )}
      <Unreadable faults={timeline?.faults ?? []} />
      <Loaded answer={answer}>{(data) => data.total > 0 && <Timeline data={data} />}</Loaded>
      {timeline?.total === 0 && (
        <EmptyState title="No jobs in this run">Each job shows here as soon as it is planned.</EmptyState>
      )}
      {atWork && (
        <Log key={atWork.id} id={atWork.id} title={`Log of ${atWork.title}`} live stamp={atWork.standing} />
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

export function placeFacts({ project, task, workflow }: Shown["run"]) {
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
