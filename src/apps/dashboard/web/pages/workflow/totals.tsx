import type { UsageTotal } from "../../../../../engine/records/usage.ts";
import type { MissionLog } from "../../../api/workflow/mission-log.ts";
import { formatCost, formatCount, formatDuration, NONE } from "../../parts/format.ts";
import { JobCounts } from "./job-counts.tsx";

type Figure = NonNullable<UsageTotal["unknown"]>[number];

export function Totals({ log: { job_counts, duration_ms, usage } }: { log: MissionLog }) {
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
    </>
  );
}
