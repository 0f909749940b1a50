import { MessagesSquare } from "lucide-preact";
import type { OutputOf } from "../../api/query.ts";
import type { list } from "../../api/threads.ts";
import { useQuery } from "../data.ts";
import { Filters, SearchBox, SelectFilter } from "../parts/filters.tsx";
import { countOf, formatCount } from "../parts/format.tsx";
import { PageHeader } from "../parts/layout.tsx";
import { EmptyState, Loaded } from "../parts/loaded.tsx";
import { StateBadge } from "../parts/state-badge.tsx";
import { type Column, PagedTable } from "../parts/table.tsx";
import { linkTo, usePage, useParam } from "../parts/url.ts";
import { SeatLinks } from "./mail/parts.tsx";

const STATES = [{ value: "owed", label: "result owed" }, "open", "closed"];

const COLUMNS: Column<OutputOf<typeof list>["rows"][number]>[] = [
  {
    heading: "Thread",
    cell: ({ id, subject, participants }) => (
      <>
        <a href={linkTo.thread(id)}>{subject}</a>
        <div class="muted small">{participants.join(", ")}</div>
      </>
    ),
  },
  {
    heading: "State",
    cell: ({ state, owed_by }) => <StateBadge state={owed_by.length > 0 ? "owed" : state} />,
  },
  { heading: "Owed by", wideOnly: true, cell: ({ owed_by }) => <SeatLinks addresses={owed_by} /> },
  {
    heading: "Task",
    wideOnly: true,
    cell: ({ task }) => task && <a href={linkTo.taskNamed(task)}>{task}</a>,
  },
  { heading: "Messages", wideOnly: true, numeric: true, cell: ({ messages }) => formatCount(messages) },
];

export default function Threads() {
  const [q] = useParam("q");
  const [state] = useParam("state");
  const answer = useQuery<typeof list>("threads/list", { q, state, page: usePage() });
  const { all = 0, owing = 0 } = answer.data ?? {};

  return (
    <>
      <PageHeader
        title="Threads"
        summary={all > 0 && `${countOf(all, "thread")} · ${formatCount(owing)} with a result owed`}
      />
      <Loaded answer={answer}>
        {(page) =>
          all === 0 ? (
            <EmptyState
              title="No threads yet"
              icon={MessagesSquare}
              command="deskmoot thread start --with <seat>,<seat> --subject '<subject>'"
            >
              Seats write to each other in threads, and a request stays open until its result is posted.
            </EmptyState>
          ) : (
            <div class="stack">
              <Filters>
                <SearchBox label="Search threads" />
                <SelectFilter name="state" label="State" all="All states" options={STATES} />
              </Filters>
              <PagedTable
                label="Threads"
                noun="thread"
                columns={COLUMNS}
                page={page}
                rowKey={({ id }) => id}
              />
            </div>
          )
        }
      </Loaded>
    </>
  );
}
