import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useLocation } from "preact-iso/router";

const USER_MOVES = ["wheel", "touchstart", "pointerdown", "keydown"];

/** The URL that the reader is on the way back to. */
let returningTo: string | undefined;

let isReturn = false;

const here = (): string => location.pathname + location.search;

/** Whether the reader came back to the present page, rather than opened it anew. */
export function hasReturned(): boolean {
  return isReturn;
}

/** Props for a link back to the page at `path` as this tab left it: its search, filters and scroll position. */
export function linkBackTo(path: string): { href: string; onClick(): void } {
  const href = sessionStorage.getItem(`deskmoot-url:${path}`) ?? path;
  return {
    href,
    onClick() {
      returningTo = href;
    },
  };
}

/** A new page is read from the top, and one that is gone back to from where it was left. A filter moves nothing. */
export function useScrollMemory(main: RefObject<HTMLElement | null>): void {
  const { url, path } = useLocation();
  const shownPath = useRef(path);

  useLayoutEffect(() => {
    // The browser would restore the position before the page has its data, and so its height.
    history.scrollRestoration = "manual";
    const noteReturn = (): void => {
      returningTo = here();
    };
    const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    if (load?.type !== "navigate") noteReturn();

    addEventListener("popstate", noteReturn, { capture: true });
    return () => removeEventListener("popstate", noteReturn, { capture: true });
  }, []);

  useLayoutEffect(() => {
    const key = `deskmoot-scroll:${here()}`;
    isReturn = returningTo === here();
    returningTo = undefined;
    sessionStorage.setItem(`deskmoot-url:${path}`, here());

    if (shownPath.current !== path) {
      shownPath.current = path;
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }

    const restoring = new AbortController();
    if (isReturn) scrollOnceLoaded(Number(sessionStorage.getItem(key)), restoring);
    else restoring.abort();

    const leaving = new AbortController();
    const remember = (): void => {
      if (restoring.signal.aborted) sessionStorage.setItem(key, String(scrollY));
    };
    // A scroll is reported a frame late, and a click may leave the page before that.
    for (const name of ["scroll", "click"])
      addEventListener(name, remember, { capture: true, passive: true, signal: leaving.signal });

    return () => {
      restoring.abort();
      leaving.abort();
    };
  }, [url]);
}

/** Tries whenever the page grows, until it is there or the reader moves. */
function scrollOnceLoaded(offset: number, restoring: AbortController): void {
  const { signal } = restoring;
  const growth = new ResizeObserver(() => {
    scrollTo(0, offset);
    if (Math.abs(scrollY - offset) < 1) restoring.abort();
  });
  growth.observe(document.body);

  signal.addEventListener("abort", () => growth.disconnect());
  for (const name of USER_MOVES) addEventListener(name, () => restoring.abort(), { passive: true, signal });
}
