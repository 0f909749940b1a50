import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { digest } from "../../base/names.ts";
import { dataFolder } from "../../desk/locate.ts";
import { namesIn } from "../../store/files.ts";
import { withLockSync } from "../../store/lock.ts";
import { writeWhole } from "../../store/write.ts";
import { machineLocks } from "../limits.ts";

type Env = NodeJS.ProcessEnv;

/** In units of `limits.backoff`. */
const FIRST_WAIT = 60;
const LONGEST_WAIT = 3600;
const TRIAL = 30;
/** No plan's window is longer, so a later reset is a misreading. */
const FARTHEST_RESET_MS = 32 * 86_400_000;

/** What this machine knows of one portfolio entry's usage limit. Times are in milliseconds since 1970. */
const UsageLimitSchema = v.object({
  agent: v.string(),
  met_at: v.number(),
  until: v.number(),
  /** How often in a row it was met. */
  times: v.number(),
  /** One job has gone ahead to see whether the limit is over. */
  on_trial: v.optional(v.boolean()),
});

type UsageLimit = v.InferOutput<typeof UsageLimitSchema>;

function limitsFolder(env: Env): string {
  return join(dataFolder(env), "usage-limits");
}

function limitFile(env: Env, agent: string): string {
  return join(limitsFolder(env), `${digest(agent, 12)}.json`);
}

/** A record that is lost or damaged costs one refused attempt, which writes it anew. */
function readLimit(file: string): UsageLimit | undefined {
  try {
    return v.parse(UsageLimitSchema, JSON.parse(readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}

function changeLimit(env: Env, agent: string, change: (known?: UsageLimit) => UsageLimit | undefined): void {
  const file = limitFile(env, agent);
  withLockSync(join(machineLocks(env), "usage-limits.lock"), file, () => {
    const known = readLimit(file);
    const next = change(known);
    if (!next) rmSync(file, { force: true });
    else if (next !== known) writeWhole(file, JSON.stringify(next));
  });
}

export function findUsageLimit(env: Env, agent: string): UsageLimit | undefined {
  return readLimit(limitFile(env, agent));
}

export function recordUsageLimit(
  env: Env,
  agent: string,
  attempt: { startedAt: number; endedAt: number; reset?: number },
  backoffMs: number,
): void {
  const { startedAt, endedAt, reset = 0 } = attempt;
  changeLimit(env, agent, (known) => {
    // Attempts that were under way together have all met the same limit.
    const isSame = known !== undefined && startedAt <= known.met_at;
    const times = (known?.times ?? 0) + (isSame ? 0 : 1);
    const guess = endedAt + backoffMs * Math.min(FIRST_WAIT * 2 ** (times - 1), LONGEST_WAIT);
    const until = reset > endedAt && reset < endedAt + FARTHEST_RESET_MS ? reset : guess;

    if (isSame) return { ...known, until: Math.max(known.until, until) };
    return { agent, met_at: endedAt, until, times };
  });
}

/** Whether an attempt may start now. The first after a reset goes alone for a moment, in case it is refused. */
export function admitAttempt(env: Env, agent: string, backoffMs: number): boolean {
  if (!findUsageLimit(env, agent)) return true;

  let admitted = true;
  changeLimit(env, agent, (known) => {
    admitted = !known || known.until <= Date.now();
    if (!known || !admitted || known.on_trial) return known;
    return { ...known, until: Date.now() + backoffMs * TRIAL, on_trial: true };
  });
  return admitted;
}

/** Forgets a limit that was met before `since`. */
export function forgetUsageLimit(env: Env, agent: string, since = Infinity): void {
  if (!findUsageLimit(env, agent)) return;
  changeLimit(env, agent, (known) => (known && known.met_at >= since ? known : undefined));
}

export function agentsAtLimit(env: Env): string[] {
  const folder = limitsFolder(env);
  const files = namesIn(folder).filter((name) => name.endsWith(".json"));
  const limits = files.flatMap((name) => readLimit(join(folder, name)) ?? []);
  return limits.flatMap(({ agent, until }) => (until > Date.now() ? agent : [])).sort();
}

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
