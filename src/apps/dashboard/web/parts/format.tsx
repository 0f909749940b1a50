import { useEffect, useState } from "preact/hooks";
import prettyMs from "pretty-ms";
import type { UsageTotal } from "../../../../engine/records/usage.ts";

const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const EXACT = new Intl.NumberFormat("en-US");

/** Stands for a value that is not there. */
export const NONE = "–";

export function formatCount(count: number): string {
  return EXACT.format(count);
}

/** `1 job`, `1,200 jobs`. */
export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function formatTokens(count: number): string {
  return COMPACT.format(count);
}

export function formatCost(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}`;
}

export function formatDuration(ms: number): string {
  return prettyMs(Math.max(0, ms), { unitCount: 2, secondsDecimalDigits: ms < 10_000 ? 1 : 0 });
}

/** `12.4K in · 310 out · $0.04`. What nobody reported never shows as zero. */
export function UsageText({
  usage,
  only,
}: {
  usage: UsageTotal | null | undefined;
  only?: "cost" | "tokens";
}) {
  const parts = usage ? [only !== "cost" && tokensOf(usage), only !== "tokens" && costOf(usage)] : [];
  return <span class="usage">{parts.filter(Boolean).join(" · ") || NONE}</span>;
}

function tokensOf(usage: UsageTotal): string | undefined {
  const counts = (["input_tokens", "output_tokens"] as const).flatMap((figure) => {
    const count = usage[figure];
    const way = figure === "input_tokens" ? "in" : "out";
    return count === undefined
      ? []
      : `${usage.partial?.includes(figure) ? "≥ " : ""}${formatTokens(count)} ${way}`;
  });
  return counts.join(" · ") || (usage.unknown && "tokens unknown");
}

function costOf({ cost_usd, estimated_usd, partial, unknown }: UsageTotal): string | undefined {
  if (cost_usd === undefined) return unknown && "cost unknown";
  const mark = estimated_usd === undefined ? "" : " (estimate)";
  return `${partial?.includes("cost_usd") ? "≥ " : ""}${formatCost(cost_usd)}${mark}`;
}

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
