import type { Page } from "../../api/paging.ts";
import { formatCount } from "./format.ts";
import { usePage, useParam } from "./url-state.ts";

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
