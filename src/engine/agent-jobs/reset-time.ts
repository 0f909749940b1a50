const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** A clock time is cut to the minute, so one that has only just passed does not mean tomorrow. */
const JUST_PASSED_MS = 5 * 60_000;

const SPAN = /(?:try again|retry|resets?) (?:in|after) ~?((?:\d+(?:\.\d+)? ?[a-z]+[, ]*(?:and )?)+)/i;
const SPAN_PART = /(?<!\d)(\d+(?:\.\d+)?) ?(ms|milli|[smhd])/gi;
const DATED = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/;
const CLOCK =
  /(?:try again at|resets(?: at)?) (?:(?<month>[a-z]{3}) (?<day>\d{1,2})(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?(?:at )?)?(?<hour>\d{1,2})(?::(?<minute>\d\d))?\s?(?<half>[ap])m(?: \((?<zone>[\w/+-]+)\))?/i;

/**
 * When a usage limit ends, going by a message that was printed at `saidAt`. Claude Code names a clock time
 * and its zone, Codex a local clock time, and Pi, Gemini CLI and OpenCode a length of time.
 */
export function statedReset(message: string, saidAt: number): number | undefined {
  const parts = [...(SPAN.exec(message)?.[1] ?? "").matchAll(SPAN_PART)];
  if (parts.length === 0) return datedReset(message) ?? clockReset(message, saidAt);

  const lengths = parts.map(([, amount, unit = ""]) => Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 1));
  return saidAt + Math.ceil(lengths.reduce((sum, length) => sum + length));
}

/** As Anthropic's API words a spending limit, whichever runtime passes it on. */
function datedReset(message: string): number | undefined {
  const [, day, time] = DATED.exec(message) ?? [];
  return Date.parse(`${day}T${time}Z`) || undefined;
}

function clockReset(message: string, saidAt: number): number | undefined {
  const { month, day, year, hour, minute = "0", half, zone } = CLOCK.exec(message)?.groups ?? {};
  const monthIndex = MONTHS.indexOf(month?.toLowerCase() ?? "");
  const wallClock = wallClockIn(zone);
  if (!half || !wallClock || (month && monthIndex < 0)) return undefined;

  const today = new Date(wallClock(saidAt));
  const hours = (Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  const occurrence = (later: number): number => {
    const thisYear = today.getUTCFullYear();
    const wall = month
      ? Date.UTC(year ? Number(year) : thisYear + later, monthIndex, Number(day), hours, Number(minute))
      : Date.UTC(thisYear, today.getUTCMonth(), today.getUTCDate() + later, hours, Number(minute));
    // Twice, since the zone's offset may change between the first guess and the time itself.
    const guess = wall - (wallClock(wall) - wall);
    return wall - (wallClock(guess) - guess);
  };
  return [0, 1].map(occurrence).find((time) => time > saidAt - JUST_PASSED_MS);
}

/** What a zone's clocks show at a given time, as if that were UTC. Nothing for an unknown zone. */
function wallClockIn(timeZone: string | undefined): ((time: number) => number) | undefined {
  try {
    // Swedish dates are written as ISO 8601 has them.
    const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
    return (time) => Date.parse(`${format.format(time).replace(" ", "T")}Z`);
  } catch {
    return undefined;
  }
}
