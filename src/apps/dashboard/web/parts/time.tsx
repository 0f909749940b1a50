import { useEffect, useState } from "preact/hooks";
import prettyMs from "pretty-ms";
import { formatDuration } from "./format.ts";

const MINUTE = 60_000;

/** The present, read again every `ms`; never, if there is none. */
export function useNow(ms: number | undefined): number {
  const [, setTick] = useState(0);

  useEffect(() => {
    if (ms === undefined) return;
    const timer = setInterval(() => setTick((tick) => tick + 1), ms);
    return () => clearInterval(timer);
  }, [ms]);

  return Date.now();
}

/** `5m ago`, with the whole date on hover. */
export function Time({ at }: { at: string | null | undefined }) {
  const now = useNow(MINUTE / 2);
  if (!at) return null;

  const date = new Date(at);
  const age = now - date.getTime();
  if (Number.isNaN(age)) return <span>{at}</span>;

  const span = prettyMs(Math.abs(age), { compact: true });
  const relative = age < 0 ? `in ${span}` : `${span} ago`;
  return (
    <time dateTime={at} title={date.toLocaleString()}>
      {Math.abs(age) < MINUTE ? "just now" : relative}
    </time>
  );
}

/** Without `to`, it counts on. */
export function Elapsed({ from, to }: { from: string; to?: string | null }) {
  const now = useNow(to ? undefined : 1000);
  const ms = to ? Date.parse(to) - Date.parse(from) : Math.floor((now - Date.parse(from)) / 1000) * 1000;
  return Number.isNaN(ms) ? null : (
    <time dateTime={`PT${Math.max(0, ms) / 1000}S`}>{formatDuration(ms)}</time>
  );
}
