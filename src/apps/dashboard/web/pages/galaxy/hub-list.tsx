import { ChevronDown, ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Hub, Star } from "../../../api/galaxy.ts";
import { linkTo } from "../../links.ts";
import { formatCount } from "../../parts/format.ts";
import { useParam } from "../../parts/url-state.ts";
import { StateMark, Tally } from "./legend.tsx";
import { MARKS } from "./marks.ts";
import { hubLink } from "./sky.ts";

const BATCH = 40;

export interface Match {
  key: string;
  hub: Hub;
  jobs: Star[];
}

/** The map as text: hubs at work or in trouble first, then the newest. Opening one brings the map to it. */
export function HubList({ matches }: { matches: Match[] }) {
  const [focus, setFocus] = useParam("hub");
  const urgency = ({ jobs }: Match): number => Number(jobs.some(({ state }) => MARKS[state].glows));
  const { shown, more } = useBatches(matches.toReversed().sort((a, b) => urgency(b) - urgency(a)));

  return (
    <section class="card galaxy-list" aria-label="Hubs">
      {matches.length === 0 && <p class="padded muted">No job matches these filters.</p>}
      <ul class="plain-list">
        {shown.map(({ key, hub, jobs }) => (
          <li key={key} class="galaxy-hub">
            <button
              type="button"
              aria-expanded={key === focus}
              aria-label={`Jobs of ${hub.name}`}
              onClick={() => setFocus(key === focus ? "" : key)}
            >
              {key === focus ? <ChevronDown size={14} /> : <ChevronRight size={14} />}
            </button>
            <a href={hubLink(hub)} class={hub.kind} title={hub.name}>
              {hub.name}
            </a>
            <Tally jobs={jobs} />
            {key === focus && <JobList jobs={jobs} />}
          </li>
        ))}
      </ul>
      {more}
    </section>
  );
}

function JobList({ jobs }: { jobs: Star[] }) {
  const { shown, more } = useBatches(jobs.toReversed());

  return (
    <div class="galaxy-jobs">
      <ul class="plain-list">
        {shown.map(({ id, name, state }) => (
          <li key={id}>
            <StateMark state={state} />
            <a href={linkTo.job(id)}>{name}</a>
            <span class="muted small">{state}</span>
          </li>
        ))}
      </ul>
      {more}
    </div>
  );
}

function useBatches<Row>(rows: Row[]) {
  const [count, setCount] = useState(BATCH);
  const more = rows.length > count && (
    <button type="button" class="button galaxy-more" onClick={() => setCount(count + BATCH)}>
      Show more ({formatCount(rows.length - count)} left)
    </button>
  );
  return { shown: rows.slice(0, count), more };
}
