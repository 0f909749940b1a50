import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { digest } from "../../base/names.ts";
import { dataFolder } from "../../desk/locate.ts";
import { namesIn } from "../../store/files.ts";
import { withLockSync } from "../../store/lock.ts";
import { writeWhole } from "../../store/write.ts";
import { machineLocks } from "../slots.ts";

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
