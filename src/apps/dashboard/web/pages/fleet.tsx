import { Server } from "lucide-preact";
import type { show } from "../../api/fleet.ts";
import type { OutputOf } from "../../api/query.ts";
import { useQuery } from "../data.ts";
import { formatCount, NONE, Time, useNow } from "../parts/format.tsx";
import { PageHeader, Section } from "../parts/layout.tsx";
import { EmptyState, Loaded } from "../parts/loaded.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { type Column, Pager, Table } from "../parts/table.tsx";
import { usePage } from "../parts/url.ts";

type Fleet = OutputOf<typeof show>;

/** The queue changes without the Desk, so no event tells of it. */
const ASK_EVERY_MS = 5000;

const WORKERS: Column<Fleet["workers"]["rows"][number]>[] = [
  {
    heading: "Worker",
    cell: ({ id, host }) => (
      <>
        {id}
        <div class="muted small">{host}</div>
      </>
    ),
  },
  { heading: "State", cell: ({ state }) => <StateBadge state={state} /> },
  {
    heading: "Jobs",
    cell: ({ jobs, capacity }) => (
      <>
        {jobs.length} of {capacity}
        <div class="muted small">{jobs.join(", ")}</div>
      </>
    ),
  },
  { heading: "Projects", wideOnly: true, cell: ({ projects }) => projects.join(", ") || NONE },
  { heading: "Agents", wideOnly: true, cell: ({ agents }) => agents.join(", ") || NONE },
  { heading: "Seen", wideOnly: true, cell: ({ seen_at }) => <Time at={seen_at} /> },
];

const BACKLOG: Column<Fleet["backlog"][number]>[] = [
  {
    heading: "Jobs for",
    cell: ({ label, unserved }) => (
      <>
        {label} {unserved && <StateBadge state="stalled" label="no worker" />}
      </>
    ),
  },
  { heading: "Waiting", numeric: true, cell: ({ queued }) => formatCount(queued) },
  { heading: "Running", numeric: true, cell: ({ active }) => formatCount(active) },
];

export default function FleetPage() {
  const tick = Math.floor(useNow(ASK_EVERY_MS) / ASK_EVERY_MS);
  const answer = useQuery<typeof show>("fleet/show", { page: usePage(), tick });

  return (
    <>
      <PageHeader title="Fleet" summary={answer.data?.address} />
      <Loaded answer={answer}>
        {({ workers, backlog }) => (
          <div class="stack">
            {backlog.length > 0 && (
              <Section title="In the queue">
                <Table label="In the queue" columns={BACKLOG} rows={backlog} rowKey={({ label }) => label} />
              </Section>
            )}
            <Section title="Workers" count={workers.total}>
              {workers.total === 0 ? (
                <EmptyState title="No workers" icon={Server} command="deskmoot worker">
                  Start one in a clone of the project, on any machine that has DESKMOOT_QUEUE set.
                </EmptyState>
              ) : (
                <Table label="Workers" columns={WORKERS} rows={workers.rows} rowKey={({ id }) => id} />
              )}
              <Pager {...workers} />
            </Section>
          </div>
        )}
      </Loaded>
    </>
  );
}
