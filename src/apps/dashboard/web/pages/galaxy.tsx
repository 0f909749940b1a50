import "./galaxy.css";
import { ChevronDown, ChevronRight, Orbit } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import type { Hub, hubs, Star } from "../../api/galaxy.ts";
import { useQuery } from "../data.ts";
import { Filters, SearchBox, SelectFilter } from "../parts/filters.tsx";
import { countOf, formatCount } from "../parts/format.tsx";
import { PageHeader } from "../parts/layout.tsx";
import { EmptyState, Loaded } from "../parts/loaded.tsx";
import { linkTo, useParam } from "../parts/url.ts";
import { arrange, type Filter, hubLink, type PlacedHub, searchFor } from "./galaxy/layout.ts";
import { GalaxyMap } from "./galaxy/map.tsx";
import { Legend, MARKS, StateMark, Tally } from "./galaxy/marks.tsx";

const BATCH = 40;

interface Match {
  key: string;
  hub: Hub;
  jobs: Star[];
}

/** The map as text: hubs at work or in trouble first, then the newest. Opening one brings the map to it. */
function HubList({ matches }: { matches: Match[] }) {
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

export default function Galaxy() {
  const answer = useQuery<typeof hubs>("galaxy/hubs");
  const { data } = answer;

  return (
    <>
      <PageHeader
        title="Galaxy"
        summary={data && data.hubs.length > 0 && summaryOf(data.hubs, data.left_out)}
      />
      <Loaded answer={answer}>
        {({ hubs }) =>
          hubs.length > 0 ? (
            <Sky hubs={hubs} />
          ) : (
            <EmptyState
              title="No jobs yet"
              icon={Orbit}
              command={'deskmoot run "your goal" --workflow first-steps'}
            >
              Each job appears here as it is made, beside the others of its workflow or run.
            </EmptyState>
          )
        }
      </Loaded>
    </>
  );
}

function summaryOf(hubs: Hub[], leftOut: number): string {
  const jobs = hubs.reduce((sum, hub) => sum + hub.jobs.length, 0);
  const count = (kind: Hub["kind"]): number => hubs.filter((hub) => hub.kind === kind).length;
  const parts = [
    countOf(jobs, "job"),
    count("workflow") > 0 && countOf(count("workflow"), "workflow"),
    count("run") > 0 && `${countOf(count("run"), "run")} without a label`,
    leftOut > 0 && `${formatCount(leftOut)} older left out, and listed under Jobs`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** It outlives the page, so that Back finds each hub where it was. */
let placed: PlacedHub[] = [];

function Sky({ hubs }: { hubs: Hub[] }) {
  const [focus] = useParam("hub");
  const passes = useFilter();
  const sky = useMemo(() => arrange(hubs, placed), [hubs]);
  placed = sky;

  const jobs = hubs.flatMap((hub) => hub.jobs);
  const choices = (field: "project" | "agent") =>
    [...new Set(jobs.flatMap((job) => job[field] ?? []))].sort();
  const matches = sky
    .map(({ key, hub }) => ({ key, hub, jobs: hub.jobs.filter((job) => passes(job, hub)) }))
    .filter((match) => match.jobs.length > 0);

  return (
    <div class="stack">
      <Filters>
        <SearchBox label="Search name, state, agent or error" />
        <SelectFilter name="project" label="Project" all="All projects" options={choices("project")} />
        <SelectFilter name="agent" label="Agent" all="All agents" options={choices("agent")} />
      </Filters>
      <Legend jobs={jobs} />
      <div class="galaxy">
        <GalaxyMap sky={sky} passes={passes} focus={focus} />
        <HubList matches={matches} />
      </div>
    </div>
  );
}

/** A filter dims jobs and never moves them. */
function useFilter(): Filter {
  const [search] = useParam("q");
  const [state] = useParam("state");
  const [project] = useParam("project");
  const [agent] = useParam("agent");

  return useMemo(() => {
    const isFound = searchFor(search);
    return (job, hub) =>
      (!state || job.state === state) &&
      (!project || job.project === project) &&
      (!agent || job.agent === agent) &&
      isFound(job, hub);
  }, [search, state, project, agent]);
}
