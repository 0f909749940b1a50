import "./workflows.css";
import "./workflow/job-counts.css";
import { Workflow } from "lucide-preact";
import type { LabelOverview } from "../../../../features/workflows/labels/overview.ts";
import type { OutputOf } from "../../api/query.ts";
import type { list } from "../../api/workflows.ts";
import { useQuery } from "../data.ts";
import { Filters, SearchBox, SelectFilter } from "../parts/filters.tsx";
import { formatCount, Time, UsageText } from "../parts/format.tsx";
import { PageHeader } from "../parts/layout.tsx";
import { EmptyState, Loaded, Unreadable } from "../parts/loaded.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { type Column, PagedTable } from "../parts/table.tsx";
import { linkTo, usePage, useParam } from "../parts/url.ts";
import { JobCounts } from "./workflow/job-counts.tsx";

type Index = OutputOf<typeof list>;

const COLUMNS: Column<LabelOverview>[] = [
  {
    heading: "Workflow",
    cell: ({ label, description, projects }) => (
      <div class="workflow-name">
        <div>
          <a href={linkTo.workflow(label)}>{label}</a>
          <span class="muted small">{projects.join(", ")}</span>
        </div>
        {description !== label && <p class="muted">{description}</p>}
      </div>
    ),
  },
  {
    heading: "State",
    cell: ({ outcome, state, status }) => (
      <>
        <StateBadge state={outcome ?? state} />
        <p class="muted small">
          {[outcome && state, status?.replaceAll("_", " ")].filter(Boolean).join(" · ")}
        </p>
      </>
    ),
  },
  { heading: "Jobs", wideOnly: true, cell: ({ job_counts }) => <JobCounts counts={job_counts} /> },
  {
    heading: "Usage",
    numeric: true,
    wideOnly: true,
    cell: ({ usage }) => (
      <>
        <UsageText usage={usage} only="cost" />
        <p class="muted small">
          {Object.keys(usage).length > 0 && <UsageText usage={usage} only="tokens" />}
        </p>
      </>
    ),
  },
  { heading: "Last activity", numeric: true, wideOnly: true, cell: (row) => <Time at={row.last_activity} /> },
];

export default function Workflows() {
  const [q] = useParam("q");
  const [outcome] = useParam("outcome");
  const [state] = useParam("state");
  const answer = useQuery<typeof list>("workflows/list", { q, outcome, state, page: usePage() });

  const present = answer.data?.states.filter(({ count }) => count > 0) ?? [];
  const counts = present.map((each) => `${formatCount(each.count)} ${each.state}`).join(" · ");

  return (
    <>
      <PageHeader title="Workflows" summary={counts || "Runs that share a label, with their journal."} />
      <Loaded answer={answer}>
        {(index) => (
          <div class="stack">
            <Unreadable faults={index.faults} />
            {present.length > 0 ? <Listing index={index} /> : <NoWorkflows />}
          </div>
        )}
      </Loaded>
    </>
  );
}

function Listing({ index: { outcomes, states, ...page } }: { index: Index }) {
  return (
    <>
      <Filters>
        <SearchBox label="Search workflows" />
        <SelectFilter name="outcome" label="Outcome" all="All outcomes" options={outcomes} />
        <SelectFilter
          name="state"
          label="State"
          all="All states"
          options={states.map(({ state }) => state)}
        />
      </Filters>
      <PagedTable
        label="Workflows"
        noun="workflow"
        columns={COLUMNS}
        page={page}
        rowKey={({ label }) => label}
      />
    </>
  );
}

function NoWorkflows() {
  return (
    <EmptyState
      title="No workflows yet"
      icon={Workflow}
      command='deskmoot run "Your goal" --workflow release-1'
    >
      Give runs a label, and they gather here with their cost and a shared journal.
    </EmptyState>
  );
}
