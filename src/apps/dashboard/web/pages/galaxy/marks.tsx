import type { Star } from "../../../api/galaxy.ts";
import { formatCount } from "../../parts/format.tsx";
import type { Tone } from "../../parts/state-badge.tsx";
import { useParam } from "../../parts/url.ts";

export interface Mark {
  tone: Tone;
  /** An SVG path within 6 of the origin, for both the canvas and the legend. */
  path: string;
  hollow?: boolean;
  /** It is at work or needs a person, so it stands out from the finished ones. */
  glows?: boolean;
}

const circle = (r: number): string => `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0Z`;
const TRIANGLE = "M0-5 5.5 4.5H-5.5Z";

/** Each state has a shape of its own, in the order of the legend. */
export const MARKS: Record<Star["state"], Mark> = {
  running: { tone: "busy", path: "M0-6 1.9-1.9 6 0 1.9 1.9 0 6-1.9 1.9-6 0-1.9-1.9Z", glows: true },
  paused: { tone: "warn", path: "M-4-4.5h3v9h-3ZM1-4.5h3v9H1Z", glows: true },
  failed: { tone: "bad", path: "M-3-5 0-2 3-5 5-3 2 0 5 3 3 5 0 2-3 5-5 3-2 0-5-3Z", glows: true },
  interrupted: { tone: "warn", path: TRIANGLE, glows: true },
  unattended: { tone: "warn", path: TRIANGLE, hollow: true, glows: true },
  blocked: { tone: "warn", path: "M-3.8-3.8h7.6v7.6h-7.6Z" },
  setback: { tone: "bad", path: "M0 4.8 4.8-3.6H-4.8Z" },
  ready: { tone: "accent", path: "M0-4.6 4.6 0 0 4.6-4.6 0Z", hollow: true },
  waiting: { tone: "idle", path: circle(3.6), hollow: true },
  done: { tone: "good", path: circle(3.2) },
  cancelled: { tone: "idle", path: "M-4.5-1.2h9v2.4h-9Z" },
};

export const STATES = Object.keys(MARKS) as Star["state"][];

export function StateMark({ state }: { state: Star["state"] }) {
  const { tone, path, hollow } = MARKS[state];

  return (
    <svg
      class={`galaxy-mark tone-${tone} ${hollow ? "hollow" : ""}`}
      viewBox="-7 -7 14 14"
      aria-hidden="true"
    >
      <path d={path} />
    </svg>
  );
}

function countStates(jobs: Star[]): Map<Star["state"], number> {
  const counts = new Map(STATES.map((state) => [state, 0]));
  for (const { state } of jobs) counts.set(state, (counts.get(state) ?? 0) + 1);
  return counts;
}

/** How many of the jobs are in each state. */
export function Tally({ jobs }: { jobs: Star[] }) {
  const present = [...countStates(jobs)].filter(([, count]) => count > 0);

  return (
    <span class="galaxy-tally">
      {present.map(([state, count]) => (
        <span key={state}>
          <StateMark state={state} /> {formatCount(count)} {state}
        </span>
      ))}
    </span>
  );
}

/** It is the filter by state as well. */
export function Legend({ jobs }: { jobs: Star[] }) {
  const [chosen, choose] = useParam("state");
  const shown = [...countStates(jobs)].filter(([state, count]) => count > 0 || state === chosen);

  return (
    <fieldset class="galaxy-legend" aria-label="Show one state">
      {shown.map(([state, count]) => (
        <button
          key={state}
          type="button"
          class="button"
          title={
            state === "setback" ? "Done, but with a red check, changes requested or a question" : undefined
          }
          aria-pressed={state === chosen}
          onClick={() => choose(state === chosen ? "" : state)}
        >
          <StateMark state={state} /> {state} <span class="muted">{formatCount(count)}</span>
        </button>
      ))}
    </fieldset>
  );
}
