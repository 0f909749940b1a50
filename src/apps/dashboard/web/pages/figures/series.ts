import type { UsageTotal } from "../../../../../engine/records/usage.ts";
import type { Figures } from "../../../../../features/stats/stats.ts";
import { formatCount, NONE } from "../../parts/format.tsx";

/** One part of a bar. `look` is its CSS classes. */
export interface Segment {
  label: string;
  look: string;
  value: number;
}

const DAY_MS = 86_400_000;

/** `67% (2 of 3)`, since a rate says little without its count. */
export function rateOf(count: number, of: number): string {
  return of > 0 ? `${Math.round((100 * count) / of)}% (${formatCount(count)} of ${formatCount(of)})` : NONE;
}

export function costSegments(label: string, look: string, usage: UsageTotal): Segment[] {
  const { cost_usd = 0, estimated_usd = 0 } = usage;
  return [
    { label, look, value: cost_usd - estimated_usd },
    { label: `${label} (estimate)`, look: `${look} estimated`, value: estimated_usd },
  ];
}

export function hasUnknownCost({ unknown = [], partial = [] }: UsageTotal): boolean {
  return [...unknown, ...partial].includes("cost_usd");
}

export function firstPassSegments({ tasks, first_pass, first_pass_of }: Figures): Segment[] {
  return [
    { label: "passed at once", look: "series-good", value: first_pass },
    { label: "did not", look: "series-warn", value: first_pass_of - first_pass },
    { label: "not judged", look: "series-idle", value: tasks - first_pass_of },
  ];
}

export function landingSegments({ tasks, landed, reverted }: Figures): Segment[] {
  return [
    { label: "landed", look: "series-0", value: landed - reverted },
    { label: "landed, then reverted", look: "series-bad", value: reverted },
    { label: "not landed", look: "series-idle", value: tasks - landed },
  ];
}

export function sumOf(segments: Segment[]): number {
  return segments.reduce((sum, { value }) => sum + value, 0);
}

/** Days such as `2026-01-31` are read as UTC, where each has 24 hours. */
export function daysBetween(from: string, to: string): number {
  return (Date.parse(to) - Date.parse(from)) / DAY_MS;
}

/** A round number, at or above the highest value, whose half is round too. */
export function axisTop(highest: number, smallest: number): number {
  const needed = Math.max(highest, smallest);
  const unit = 10 ** Math.floor(Math.log10(needed));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= needed) ?? 10);
}
