import "./timeline.css";
import { useMemo } from "preact/hooks";
import type { timeline } from "../../../api/jobs.ts";
import type { OutputOf } from "../../../api/query.ts";
import { formatDuration, NONE, UsageText, useNow } from "../../parts/format.tsx";
import { Section } from "../../parts/layout.tsx";
import { Pager } from "../../parts/table.tsx";
import { linkTo } from "../../parts/url.ts";
import { StandingBadge } from "./standing.tsx";

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];
const MOST_TICKS = 5;

/** Round times from 0, short of the axis's end so that the last label has room. */
function ticksFor(length: number): number[] {
  const least = length / MOST_TICKS;
  const step = STEPS.find((candidate) => candidate >= least) ?? Math.ceil(least / DAY) * DAY;
  return Array.from({ length: Math.floor((length * 0.88) / step) + 1 }, (_, index) => index * step);
}

export type TimelineData = OutputOf<typeof timeline>;
type Lane = TimelineData["rows"][number];

const DEEPEST_INDENT = 6;
const WORDS = { working: "working", waiting: "waiting", failed: "failed attempt" };

/** On the page of a `job`, it is the part of the run that holds that job. */
export function Timeline({ data, job }: { data: TimelineData; job?: { id: string; root: string } }) {
  // What is still open grows by the browser's clock, at no request.
  const receivedAt = useMemo(() => Date.now(), [data]);
  const goesOn = data.end >= data.now;
  const clock = useNow(goesOn ? 1000 : undefined);
  const since = goesOn ? Math.max(0, clock - receivedAt) : 0;

  const length = Math.max(1, data.end + since - data.start);
  const share = (ms: number): string => `${(100 * ms) / length}%`;
  const ticks = ticksFor(length);

  const legend = (
    <div class="row timeline-legend">
      {Object.entries(WORDS).map(([kind, word]) => (
        <span key={kind}>
          <i class={`stretch stretch-${kind}`} /> {word}
        </span>
      ))}
    </div>
  );

  return (
    <Section title="Timeline" count={data.total} aside={legend}>
      <div class="card timeline">
        <div class="lane lane-axis" aria-hidden="true">
          <span class="lane-job">Job</span>
          <span class="lane-state">State</span>
          <div class="lane-track">
            {ticks.map((tick) => (
              <span key={tick} class="lane-tick" style={{ left: share(tick) }}>
                {tick ? formatDuration(tick) : 0}
              </span>
            ))}
          </div>
          <span class="lane-time">Time</span>
          <span class="lane-cost">Cost and tokens</span>
        </div>
        <ol class="plain-list" aria-label="Jobs of the run">
          {data.rows
            .map((lane) => grown(lane, since))
            .map((lane) => (
              <li key={lane.id} class="lane" aria-current={lane.id === job?.id}>
                <LaneTitle lane={lane} />
                <span class="lane-state">
                  <StandingBadge job={lane} />
                </span>
                <div class="lane-track" aria-hidden="true">
                  {ticks.map((tick) => (
                    <span key={tick} class="lane-tick" style={{ left: share(tick) }} />
                  ))}
                  {lane.stretches.map(({ kind, start, end }) => (
                    <i
                      key={start}
                      class={`stretch stretch-${kind}`}
                      title={`${WORDS[kind]}: ${formatDuration(end - start)}`}
                      style={{ left: share(start - data.start), width: share(end - start) }}
                    />
                  ))}
                </div>
                <LaneTime lane={lane} />
                <div class="lane-cost">
                  <UsageText usage={lane.usage} only="cost" />
                  {Boolean(lane.usage.cost_usd) && (
                    <i
                      class="lane-share"
                      style={{ width: `${(100 * (lane.usage.cost_usd ?? 0)) / data.dearest_usd}%` }}
                    />
                  )}
                  {Object.keys(lane.usage).length > 0 && (
                    <small>
                      <UsageText usage={lane.usage} only="tokens" />
                    </small>
                  )}
                </div>
              </li>
            ))}
        </ol>
      </div>
      {!job && <Pager {...data} />}
      {job && data.total > data.pageSize && <a href={linkTo.job(job.root)}>All jobs of the run</a>}
    </Section>
  );
}

function grown(lane: Lane, ms: number): Lane {
  const last = lane.stretches.at(-1);
  if (!lane.open || !last) return lane;

  const stretches = lane.stretches.with(-1, { ...last, end: last.end + ms });
  if (last.kind === "waiting") return { ...lane, stretches, waiting_ms: lane.waiting_ms + ms };
  return { ...lane, stretches, working_ms: lane.working_ms + ms };
}

function LaneTitle({ lane }: { lane: Lane }) {
  const about = [lane.agent, lane.outcome === lane.standing ? "" : lane.outcome].filter(Boolean).join(" · ");
  return (
    <div
      class={lane.depth > 0 ? "lane-job lane-child" : "lane-job"}
      style={{ marginLeft: `${Math.min(DEEPEST_INDENT, Math.max(0, lane.depth - 1)) * 14}px` }}
    >
      <a href={linkTo.job(lane.id)} title={lane.title}>
        {lane.title}
      </a>
      {lane.depth > 0 && <span class="visually-hidden">, at depth {lane.depth}</span>}
      <small title={about}>{about || lane.action}</small>
    </div>
  );
}

/** The moment between a job's making and its start is not worth a line. */
const SHORTEST_WAIT_MS = 100;

function LaneTime({ lane: { working_ms, waiting_ms } }: { lane: Lane }) {
  return (
    <div class="lane-time">
      {working_ms > 0 ? formatDuration(working_ms) : NONE}
      {waiting_ms >= SHORTEST_WAIT_MS && <small>waited {formatDuration(waiting_ms)}</small>}
    </div>
  );
}
