import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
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
                <td key={column.heading} class={classOf(column)} data-heading={column.heading}>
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

  const turnTo = (next: number) => (): void => setPage(next > 1 ? String(next) : "");
  return (
    <RangePager
      first={(page - 1) * pageSize + 1}
      last={Math.min(total, page * pageSize)}
      total={total}
      onPrevious={turnTo(Math.min(last, page - 1))}
      onNext={turnTo(page + 1)}
    />
  );
}

interface RangeProps {
  /** The numbers of the rows on show, from 1. */
  first: number;
  last: number;
  total: number;
  onPrevious(): void;
  onNext(): void;
}

/** It stands last in the element that holds its list, whose top it brings into view at each turn. */
export function RangePager({ first, last, total, onPrevious, onNext }: RangeProps) {
  const pager = useRef<HTMLElement>(null);
  const range = `${formatCount(first)}–${formatCount(last)} of ${formatCount(total)}`;

  function turn(go: () => void): void {
    const list = pager.current?.parentElement;
    go();
    // After the router has moved on, so that the page that is left keeps its position.
    requestAnimationFrame(() => list && list.getBoundingClientRect().top < 0 && list.scrollIntoView());
  }

  return (
    <nav ref={pager} class="pager" aria-label="Pages">
      <span aria-live="polite">{first > total ? "Past the last page" : range}</span>
      <button type="button" class="button" disabled={first === 1} onClick={() => turn(onPrevious)}>
        Previous
      </button>
      <button type="button" class="button" disabled={last >= total} onClick={() => turn(onNext)}>
        Next
      </button>
    </nav>
  );
}
