import type { Star } from "../../../api/galaxy.ts";
import { formatCount } from "../../parts/format.ts";
import { useParam } from "../../parts/url-state.ts";
import { MARKS, STATES } from "./marks.ts";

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
