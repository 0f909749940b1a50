import "./jobs.css";
import { SquareTerminal } from "lucide-preact";
import { useLocation } from "preact-iso/router";
import type { list } from "../../api/jobs.ts";
import type { OutputOf } from "../../api/query.ts";
import { useQuery } from "../data.ts";
import { Filters, SearchBox, SelectFilter } from "../parts/filters.tsx";
import { countOf, formatCount, NONE, Time, UsageText } from "../parts/format.tsx";
import { PageHeader } from "../parts/layout.tsx";
import { EmptyState, Loaded, Unreadable } from "../parts/loaded.tsx";
import { type Column, PagedTable } from "../parts/table.tsx";
import { linkTo, usePage } from "../parts/url.ts";
import { StandingBadge, WorkTime } from "./job/standing.tsx";

type Jobs = OutputOf<typeof list>;
type Row = Jobs["rows"][number];

const COLUMNS: Column<Row>[] = [
  {
    heading: "Job",
    cell: ({ id, title, outcome, action, standing }) => (
      <div class="jobs-cell">
        <a class="jobs-title" href={linkTo.job(id)} title={title}>
          {title}
        </a>
        <small class={standing === "failed" ? "jobs-cause" : undefined} title={outcome}>
          {outcome && outcome !== standing ? outcome : action}
        </small>
      </div>
    ),
  },
  { heading: "State", cell: (job) => <StandingBadge job={job} /> },
  {
    heading: "Run",
    wideOnly: true,
    cell: ({ root, run }) => (
      <div class="jobs-cell">
        <a href={linkTo.job(root)} title={run}>
          {run}
        </a>
        <small>{root}</small>
      </div>
    ),
  },
  { heading: "Agent", wideOnly: true, cell: ({ agent }) => agent ?? NONE },
  { heading: "Time", numeric: true, wideOnly: true, cell: (job) => <WorkTime job={job} /> },
  {
    heading: "Cost",
    numeric: true,
    wideOnly: true,
    cell: ({ usage }) => <UsageText usage={usage} only="cost" />,
  },
  { heading: "Created", numeric: true, wideOnly: true, cell: ({ created_at }) => <Time at={created_at} /> },
];

export default function JobsPage() {
  const { q, state, action, agent, project, workflow } = useLocation().query;
  const answer = useQuery<typeof list>("jobs/list", {
    q,
    state,
    action,
    agent,
    project,
    workflow,
    page: usePage(),
  });

  return (
    <>
      <PageHeader
        title="Jobs"
        summary={
          answer.data?.all
            ? `${countOf(answer.data.all, "job")}, newest first`
            : "Each run of an agent or a command"
        }
      />
      <Loaded answer={answer}>{(jobs) => <JobList jobs={jobs} />}</Loaded>
    </>
  );
}

function JobList({ jobs }: { jobs: Jobs }) {
  const states = Object.entries(jobs.states)
    .sort()
    .map(([value, count]) => ({ value, label: `${value} (${formatCount(count)})` }));

  return (
    <div class="stack jobs-list">
      <Unreadable faults={jobs.faults} />
      {jobs.all === 0 ? (
        <EmptyState title="No jobs yet" icon={SquareTerminal} command={'deskmoot run "<your goal>"'}>
          Each turn of an agent, each check and each merge is a job. Start a run in a repository, and its jobs
          show here as they go.
        </EmptyState>
      ) : (
        <>
          <Filters>
            <SearchBox label="Search jobs" />
            <SelectFilter name="state" label="State" all="All states" options={states} />
            {jobs.choices.map(({ facet, values }) => (
              <SelectFilter
                key={facet}
                name={facet}
                label={`Filter by ${facet}`}
                all={`All ${facet}s`}
                options={values}
              />
            ))}
          </Filters>
          <PagedTable label="Jobs" noun="job" columns={COLUMNS} page={jobs} rowKey={({ id }) => id} />
        </>
      )}
    </div>
  );
}
