import "./figures.css";
import { ChartColumn } from "lucide-preact";
import type { Figures as Counts, Stats } from "../../../../features/stats/stats.ts";
import type { show } from "../../api/figures.ts";
import { useQuery } from "../data.ts";
import { Filters, SelectFilter } from "../parts/filters.tsx";
import { formatCount, formatDuration, NONE, UsageText } from "../parts/format.tsx";
import { Facts, PageHeader, Section } from "../parts/layout.tsx";
import { EmptyState, Loaded, NoMatch, Unreadable } from "../parts/loaded.tsx";
import { type Column, Pager, Table } from "../parts/table.tsx";
import { usePage, useParam } from "../parts/url.ts";
import { Charts } from "./figures/charts.tsx";
import { rateOf } from "./figures/series.ts";

const PERIODS = [
  { value: "today", label: "Today" },
  { value: "7d", label: "Last 7 days" },
  { value: "30d", label: "Last 30 days" },
  { value: "90d", label: "Last 90 days" },
];
const DAYS_IN_PAGE = 14;

const MEASURES: Column<Counts>[] = [
  { heading: "Tasks", cell: ({ tasks }) => formatCount(tasks) },
  { heading: "First pass", cell: ({ first_pass, first_pass_of }) => rateOf(first_pass, first_pass_of) },
  {
    heading: "Mean rounds",
    cell: ({ rounds_mean: mean, rounds_of }) =>
      mean === null ? NONE : `${mean.toFixed(1)} (of ${formatCount(rounds_of)})`,
  },
  { heading: "Landed", cell: ({ landed }) => formatCount(landed) },
  { heading: "Reverted", cell: ({ reverted, landed }) => rateOf(reverted, landed) },
  { heading: "Wins", cell: ({ wins, wins_of }) => rateOf(wins, wins_of) },
  { heading: "Reviews", cell: ({ reviews }) => formatCount(reviews.count) },
  { heading: "Time", cell: ({ time_ms }) => (time_ms > 0 ? formatDuration(time_ms) : NONE) },
  { heading: "Cost", cell: ({ usage }) => <UsageText usage={usage} only="cost" /> },
];

export default function Figures() {
  const [since] = useParam("since");
  const [project] = useParam("project");
  const [view] = useParam("view");
  const answer = useQuery<typeof show>("figures/show", { since, project });

  return (
    <>
      <PageHeader title="Figures" summary="How each agent has done, and what it cost" />
      <Filters>
        <SelectFilter name="since" label="Period" all="All time" options={PERIODS} />
        <SelectFilter
          name="project"
          label="Project"
          all="All projects"
          options={answer.data?.projects ?? []}
        />
        <SelectFilter
          name="view"
          label="View"
          all="As charts"
          options={[{ value: "tables", label: "As tables" }]}
        />
      </Filters>
      <Loaded answer={answer}>
        {({ total, agents, days, faults }) => (
          <>
            <Unreadable faults={faults} />
            {days.length === 0 ? (
              <Nothing isFiltered={Boolean(since || project)} />
            ) : (
              <>
                <Totals total={total} />
                {view === "tables" ? (
                  <Tables {...{ total, agents, days }} />
                ) : (
                  <Charts {...{ agents, days }} />
                )}
                <p class="muted small">
                  First pass is the tasks that passed their checks and review in one round, of those that were
                  judged. A task counts on the day on which it was last driven, landed or reverted. An
                  estimate comes from a price in <code>models.yaml</code>, and ≥ says that some cost is
                  unknown.
                </p>
              </>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Nothing({ isFiltered }: { isFiltered: boolean }) {
  if (isFiltered) return <NoMatch noun="work" />;

  return (
    <EmptyState title="No figures yet" icon={ChartColumn} command='deskmoot run "your goal"'>
      Once an agent has been at work, its outcomes and cost show here.
    </EmptyState>
  );
}

function Totals({ total }: { total: Counts }) {
  const facts = Object.fromEntries(MEASURES.map(({ heading, cell }) => [heading, cell(total)]));

  return (
    <section class="card padded figures-totals" aria-label="Totals">
      <Facts
        facts={{ ...facts, "Of that, reviews": <UsageText usage={total.reviews.usage} only="cost" /> }}
      />
    </section>
  );
}

type Row = Counts & { day?: string; agent?: string };

const AGENT_COLUMNS: Column<Row>[] = [
  { heading: "Agent", cell: ({ agent }) => agent ?? <strong>All agents</strong> },
  ...MEASURES.map((column) => ({ ...column, numeric: true })),
];
const DAY_COLUMNS: Column<Row>[] = [
  { heading: "Day", cell: ({ day }) => <time>{day}</time> },
  ...AGENT_COLUMNS,
];

function Tables({ total, agents, days }: Pick<Stats, "total" | "agents" | "days">) {
  const start = (usePage() - 1) * DAYS_IN_PAGE;
  const daily = days
    .toReversed()
    .slice(start, start + DAYS_IN_PAGE)
    .flatMap(({ day, total, agents }) => [total, ...agents].map((figures) => ({ ...figures, day })));
  const keyOf = ({ day, agent }: Row): string => JSON.stringify([day, agent]);

  return (
    <div class="column figures-tables">
      <Section title="By agent">
        <Table label="By agent" columns={AGENT_COLUMNS} rows={[...agents, total]} rowKey={keyOf} />
      </Section>
      <Section title="By day" count={days.length}>
        <Table label="By day" columns={DAY_COLUMNS} rows={daily} rowKey={keyOf} />
        <Pager total={days.length} pageSize={DAYS_IN_PAGE} />
      </Section>
    </div>
  );
}
