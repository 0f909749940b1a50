import type { ShownSeat } from "../../../api/seats.ts";
import { linkTo } from "../../links.ts";
import { Pager } from "../../parts/pager.tsx";
import { Section } from "../../parts/section.tsx";
import { StateBadge } from "../../parts/state-badge.tsx";
import { type Column, Table } from "../../parts/table.tsx";

export function SeatTasks({ address, tasks: { rows, total, pageSize } }: ShownSeat) {
  const columns: Column<(typeof rows)[number]>[] = [
    { heading: "Task", cell: ({ project, id, title }) => <a href={linkTo.task(project, id)}>{title}</a> },
    {
      heading: "State",
      cell: ({ status, blocker }) => (
        <StateBadge state={blocker && status !== "discarded" ? "blocked" : status} />
      ),
    },
    {
      heading: "As",
      wideOnly: true,
      cell: ({ assignee }) => (assignee === address ? "assignee" : "coordinator"),
    },
    {
      heading: "Proven",
      wideOnly: true,
      numeric: true,
      cell: ({ proven, criteria }) => `${proven} of ${criteria}`,
    },
  ];

  return (
    <Section title="Tasks" count={total}>
      {total === 0 ? (
        <p class="muted">It has no task, and coordinates none.</p>
      ) : (
        <Table label="Tasks" columns={columns} rows={rows} rowKey={({ project, id }) => `${project}/${id}`} />
      )}
      <Pager total={total} pageSize={pageSize} />
    </Section>
  );
}
