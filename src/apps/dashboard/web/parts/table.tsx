import type { ComponentChildren } from "preact";
import type { Page } from "../../api/query.ts";
import { formatCount } from "./format.tsx";
import { NoMatch } from "./loaded.tsx";
import { usePage, useParam } from "./url.ts";

export interface Column<Row> {
  heading: string;
  cell(row: Row): ComponentChildren;
  numeric?: boolean;
  /** Left out on a phone. */
  wideOnly?: boolean;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey(row: Row): string;
}

/** One page of what a search and its filters have left. */
export function PagedTable<Row>({
  noun,
  page,
  ...table
}: { noun: string; page: Page<Row> } & Omit<Props<Row>, "rows">) {
  return (
    <>
      {page.total > 0 ? <Table {...table} rows={page.rows} /> : <NoMatch noun={noun} />}
      <Pager {...page} />
    </>
  );
}

export function Table<Row>({ label, columns, rows, rowKey }: Props<Row>) {
  const classOf = ({ numeric, wideOnly }: Column<Row>): string =>
    [numeric && "numeric", wideOnly && "wide-only"].filter(Boolean).join(" ");

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll sideways, which a keyboard must be able to do
    <div class="card table-frame" tabIndex={0}>
      <table class="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.heading} scope="col" class={classOf(column)}>
                {column.heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map((column) => (
                <td key={column.heading} class={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** It keeps the page's number in the URL, where `usePage` reads it. */
export function Pager({ total, pageSize }: Omit<Page<unknown>, "rows">) {
  const page = usePage();
  const [, setPage] = useParam("page");
  const last = Math.max(1, Math.ceil(total / pageSize));
  if (last === 1 && page === 1) return null;

  const turnTo = (next: number): void => setPage(next > 1 ? String(next) : "");
  const [from, to] = [(page - 1) * pageSize + 1, Math.min(total, page * pageSize)].map(formatCount);

  return (
    <nav class="pager" aria-label="Pages">
      <span>{page > last ? "Past the last page" : `${from}–${to} of ${formatCount(total)}`}</span>
      <button
        type="button"
        class="button"
        disabled={page === 1}
        onClick={() => turnTo(Math.min(last, page - 1))}
      >
        Previous
      </button>
      <button type="button" class="button" disabled={page >= last} onClick={() => turnTo(page + 1)}>
        Next
      </button>
    </nav>
  );
}
