import { formatDuration } from "../../parts/format.ts";
import type { Point } from "./layout.ts";
import { StateMark, Tally } from "./legend.tsx";
import type { Target } from "./sky.ts";

const KINDS = { workflow: "Workflow", run: "Run without a label", board: "Jobs for workers" };

/** `at` is the pointer, in fractions of the map. The card opens towards the middle, so it stays inside. */
export function Details({ target: { place, star }, at }: { target: Target; at: Point }) {
  const { hub } = place;
  const job = star?.job;
  const position = {
    left: `${at.x * 100}%`,
    top: `${at.y * 100}%`,
    translate: `${-at.x * 100}% ${at.y > 0.5 ? "calc(-100% - 18px)" : "18px"}`,
  };

  return (
    <div class="card galaxy-details" role="tooltip" style={position}>
      <span class="muted small">{job ? hub.name : KINDS[hub.kind]}</span>
      <strong>{job?.name ?? hub.name}</strong>
      {job ? (
        <span>
          <StateMark state={job.state} />{" "}
          {[job.state, job.agent, job.ms && formatDuration(job.ms)].filter(Boolean).join(" · ")}
        </span>
      ) : (
        <Tally jobs={hub.jobs} />
      )}
      {job?.outcome && <span class="muted">{job.outcome}</span>}
    </div>
  );
}
