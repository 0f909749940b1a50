import { Armchair } from "lucide-preact";
import type { OutputOf } from "../../api/query.ts";
import type { list } from "../../api/seats.ts";
import { useQuery } from "../data.ts";
import { Filters, SearchBox, SelectFilter } from "../parts/filters.tsx";
import { countOf, formatCount, NONE } from "../parts/format.tsx";
import { PageHeader } from "../parts/layout.tsx";
import { EmptyState, Loaded } from "../parts/loaded.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { type Column, PagedTable } from "../parts/table.tsx";
import { linkTo, usePage, useParam } from "../parts/url.ts";

const COLUMNS: Column<OutputOf<typeof list>["rows"][number]>[] = [
  {
    heading: "Seat",
    cell: ({ address, purpose, role, holds }) => (
      <>
        <a href={linkTo.seat(address)}>{address}</a>
        <div class="muted small">{purpose ?? role}</div>
        {holds.rows.map(({ project, id, title }) => (
          <p key={`${project}/${id}`} class="small">
            Holds <a href={linkTo.task(project, id)}>{title}</a>
          </p>
        ))}
        {holds.total > holds.rows.length && (
          <div class="muted small">and {countOf(holds.total - holds.rows.length, "more task")}</div>
        )}
      </>
    ),
  },
  { heading: "State", cell: ({ state }) => (state ? <StateBadge state={state} /> : NONE) },
  {
    heading: "Agent",
    wideOnly: true,
    cell: ({ agent, host }) => [agent, host].filter(Boolean).join(" in ") || NONE,
  },
  { heading: "Branch", wideOnly: true, cell: ({ branch }) => <code>{branch}</code> },
  {
    heading: "Open tasks",
    wideOnly: true,
    numeric: true,
    cell: ({ tasks }) => (tasks ? formatCount(tasks) : NONE),
  },
  {
    heading: "Owes",
    numeric: true,
    cell: ({ owes }) => (owes ? <StateBadge state="owed" label={countOf(owes, "result")} /> : NONE),
  },
];

export default function Seats() {
  const [q] = useParam("q");
  const [project] = useParam("project");
  const [role] = useParam("role");
  const answer = useQuery<typeof list>("seats/list", { q, project, role, page: usePage() });
  const all = answer.data?.all ?? 0;

  return (
    <>
      <PageHeader
        title="Seats"
        summary={
          all > 0 && `${countOf(all, "seat")}. Each keeps its branch, tasks and mail, whoever sits in it.`
        }
      />
      <Loaded answer={answer}>
        {({ projects, roles, ...page }) =>
          all === 0 ? (
            <EmptyState title="No seats yet" icon={Armchair} command={'deskmoot run "your goal"'}>
              A seat is an address with a branch and a worktree. A run makes one for its task.
            </EmptyState>
          ) : (
            <div class="stack">
              <Filters>
                <SearchBox label="Search seats and their tasks" />
                <SelectFilter name="project" label="Project" all="All projects" options={projects} />
                <SelectFilter name="role" label="Role" all="All roles" options={roles} />
              </Filters>
              <PagedTable
                label="Seats"
                noun="seat"
                columns={COLUMNS}
                page={page}
                rowKey={({ address }) => address}
              />
            </div>
          )
        }
      </Loaded>
    </>
  );
}
