import type { ComponentChildren } from "preact";
import type { Page } from "../../api/paging.ts";
import { NoMatch } from "./empty-state.tsx";
import { Pager } from "./pager.tsx";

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
