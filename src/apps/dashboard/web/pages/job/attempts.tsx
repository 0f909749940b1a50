import { NONE } from "../../parts/format.ts";
import { Section } from "../../parts/section.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { type Column, Table } from "../../parts/table.tsx";
import { Duration, Time } from "../../parts/time.tsx";
import { Usage } from "../../parts/usage.tsx";
import type { ShownJob } from "./result.tsx";

type Row = ShownJob["attempts"][number] & { number: number; live: boolean };

const COLUMNS: Column<Row>[] = [
  { heading: "No.", cell: ({ number }) => number },
  { heading: "Agent", cell: ({ agent }) => agent ?? NONE },
  { heading: "Outcome", cell: (row) => <Outcome {...row} /> },
  { heading: "Started", wideOnly: true, cell: ({ started_at }) => <Time at={started_at} /> },
  {
    heading: "Time",
    numeric: true,
    cell: ({ started_at, ended_at, live }) =>
      ended_at || live ? <Duration from={started_at} to={ended_at} /> : "unknown",
  },
  { heading: "Usage", numeric: true, wideOnly: true, cell: ({ usage }) => <Usage usage={usage} /> },
];

export function Attempts({ job, live }: { job: ShownJob; live: boolean }) {
  const rows = job.attempts.map((attempt, index) => ({
    ...attempt,
    number: index + 1,
    live: live && index === job.attempts.length - 1,
  }));
  return (
    <Section title="Attempts" count={rows.length}>
      <Table label="Attempts" columns={COLUMNS} rows={rows} rowKey={({ number }) => String(number)} />
    </Section>
  );
}

function Outcome({ failure, ended_at, live }: Row) {
  if (!failure)
    return ended_at ? (
      <StateBadge state="done" label="finished" />
    ) : (
      <StateBadge state={live ? "running" : "interrupted"} />
    );
  return (
    <div class="job-attempt">
      <StateBadge state="failed" label={failure.kind.replaceAll("_", " ")} /> {failure.message}
    </div>
  );
}
