import { UsageError, unlessRefused } from "../../base/refusal.ts";
import { parseDuration } from "../../base/time.ts";
import { cut } from "../../base/wording.ts";

const DATE = /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:\d\d)?))?$/;
const DAYS_BACK = new Map([
  ["today", 0],
  ["yesterday", 1],
]);
const HINT = "Give a length such as 24h, 7d, 1w or 3mo, a date such as 2026-01-31, today or yesterday.";

/** The moment that `--since` names, in milliseconds since the epoch. A day begins at local midnight. */
export function parseSince(given: string, now: number): number {
  const text = given.trim().toLowerCase();
  const start = startOfNamedDay(text, now) ?? timeOfDate(text) ?? timeAgo(text, now);

  const typed = JSON.stringify(cut(given, 100));
  if (Number.isNaN(start))
    throw new UsageError(`${typed} is not a length of time or a date.`, { hint: HINT });
  if (start > now) throw new UsageError(`${typed} is in the future.`, { hint: HINT });
  return Math.max(start, 0);
}

function startOfNamedDay(text: string, now: number): number | undefined {
  const back = DAYS_BACK.get(text);
  const today = new Date(now);
  if (back === undefined) return undefined;
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() - back).getTime();
}

function timeOfDate(text: string): number | undefined {
  const [, year, month = "", day = "", time = "00:00"] = DATE.exec(text) ?? [];
  if (year === undefined) return undefined;

  // `Date` takes February 30 for a day of March.
  const date = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  const exists = new Date(date).getUTCDate() === Number(day);
  return exists ? Date.parse(`${date}T${time.toUpperCase()}`) : Number.NaN;
}

function timeAgo(text: string, now: number): number {
  return now - (unlessRefused(() => parseDuration(text.replace(/[ .]ago$/, ""))) ?? Number.NaN);
}

/** `2026-01-31`, in local time. */
export function dayOf(time: number): string {
  const date = new Date(time);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

/** `2026-01-31 09:05`, in local time. */
export function minuteOf(time: number): string {
  const date = new Date(time);
  return `${dayOf(time)} ${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

function twoDigits(number: number): string {
  return String(number).padStart(2, "0");
}
