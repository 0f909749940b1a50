import * as v from "valibot";
import type { Refusal } from "../../base/refusal.ts";
import { LeakSchema } from "../../desk/gate/gate.ts";
import { SuiteChangeSchema } from "../../ecosystems/suite/change.ts";

const text = v.optional(v.string());

const count = v.optional(v.number());

const ChangedFileSchema = v.looseObject({
  path: v.string(),
  status: v.picklist(["added", "modified", "deleted"]),
  added: v.number(),
  removed: v.number(),
});

export const LeftOutSchema = v.object({ paths: v.array(v.string()), copy: v.string() });

export const CommandsSchema = v.object({ checks: v.array(v.string()), setup: v.array(v.string()) });

/** A branch as a writer left it. */
export const DeliverySchema = v.looseObject({
  commit: v.string(),
  tree: v.string(),
  base: v.string(),
  files: v.array(ChangedFileSchema),
  /** How many files this job changed, where the branch held work before it. */
  own_files: count,
  check_changes: v.array(v.string()),
  /** What it does to tests and their harness. Absent if it touches neither. */
  suite: v.optional(SuiteChangeSchema),
  /** The secrets in any of its commits. */
  secrets: v.optional(v.array(LeakSchema)),
  /** The very large files that its commits add. */
  large_files: v.optional(v.array(v.object({ path: v.string(), bytes: v.number() }))),
  /** Why loose work could not be committed, in the words of the hook that refused it. */
  refusal: text,
  /** Set if the hook objects only to the commit's message, and to every one that Deskmoot could think of. */
  refused: v.optional(v.literal("message")),
  /** Files that an agent wrote and that no commit holds, as Git ignores them, and the folder with their copies. */
  left_out: v.optional(LeftOutSchema),
});

/** What a result of any action may hold: its words for a list, and what the jobs that need it are given. */
export const CommonResultSchema = v.object({
  answer: text,
  /** Set if `answer` is only the end of the output. `wholeAnswer` gives all of it. */
  whole_bytes: count,
  summary: text,
  delivery: v.optional(DeliverySchema),
  commit: text,
});

/** How a shell command ended. */
export const ExitSchema = v.object({
  exit_status: count,
  problem: v.optional(v.picklist(["setup", "timeout", "flooded"])),
  /** What the sandbox kept from a command that failed, and the setting that grants it. */
  withheld: text,
  output: text,
  log: text,
});

export const ObstacleSchema = v.object({ code: v.string(), message: v.string(), hint: v.string() });
export type Commands = v.InferOutput<typeof CommandsSchema>;
export type Delivery = v.InferOutput<typeof DeliverySchema>;
export type LeftOut = v.InferOutput<typeof LeftOutSchema>;
export type CommandExit = v.InferOutput<typeof ExitSchema>;

const UsageSchema = v.looseObject({
  input_tokens: count,
  /** Those of `input_tokens` that were read from the provider's cache. */
  cached_input_tokens: count,
  output_tokens: count,
  cost_usd: count,
  /** Where no cost was reported: what the tokens came to at the price that the portfolio then gave. */
  priced_usd: count,
  /** For tokens that `cost_usd` leaves out, because the attempt was cut short. Only bounds count it. */
  estimated_cost_usd: count,
});

export const SessionSchema = v.looseObject({
  agent: v.string(),
  id: v.string(),
  /** What the runtime last reported for the whole session, where it counts that way. */
  totals: v.optional(UsageSchema),
  /** The ids of the `steering` that it holds. */
  heard: v.optional(v.array(v.string())),
});

export const FailureSchema = v.looseObject({
  kind: v.string(),
  message: v.string(),
  hint: text,
  retry_after_ms: count,
});

export const AttemptSchema = v.looseObject({
  agent: text,
  /** The portfolio entry behind a registered agent, which outlasts the registration. */
  portfolio: text,
  /** The runtime that wrote its log. */
  runtime: text,
  /** The worker of a fleet that made it. */
  worker: text,
  started_at: v.string(),
  ended_at: text,
  /** The ids of the `steering` that its agent had at the start, in its session or its prompt. */
  given: v.optional(v.array(v.string())),
  /** It gave way to a person's words after its model had replied, so its session needs only those. */
  under_way: v.optional(v.boolean()),
  session: v.optional(SessionSchema),
  usage: v.optional(UsageSchema),
  failure: v.optional(FailureSchema),
});
export type Attempt = v.InferOutput<typeof AttemptSchema>;
export type Failure = v.InferOutput<typeof FailureSchema>;
export type Session = v.InferOutput<typeof SessionSchema>;
export type Usage = v.InferOutput<typeof UsageSchema>;

export function failureFrom({ code, message, hint }: Refusal): Failure {
  return { kind: code, message, hint };
}

export const DIED: Failure = { kind: "died", message: "Its process was killed." };

/** The attempt that was begun, and whose outcome is not yet on record. */
export function openAttemptOf({ attempts }: { attempts: Attempt[] }): Attempt | undefined {
  const last = attempts.at(-1);
  return last?.ended_at === undefined ? last : undefined;
}

/** The endings that a retry or an answer undid. Events are derived from records, so none may vanish. */
export const EarlierEndsSchema = v.optional(
  v.array(v.looseObject({ at: v.string(), as: v.string(), reason: v.optional(v.string()) })),
);

type EarlierEnd = NonNullable<v.InferOutput<typeof EarlierEndsSchema>>[number];

interface EndedJob {
  state: string;
  ended_at?: string;
  failure?: { message: string };
}

interface EndedRun {
  ended_at?: string;
  end?: { outcome: string; reason?: string };
}

export function endingOfJob({ state, ended_at, failure }: EndedJob): EarlierEnd | undefined {
  return ended_at === undefined ? undefined : { at: ended_at, as: state, reason: failure?.message };
}

export function endingOfRun({ end, ended_at }: EndedRun): EarlierEnd | undefined {
  return end && ended_at ? { at: ended_at, as: end.outcome, reason: end.reason } : undefined;
}

/** Applies `change`. An ending that it replaces is kept, within the same write. */
export function keepingEnd<T extends { earlier_ends?: EarlierEnd[] }>(
  record: T,
  change: (record: T) => T,
  endingOf: (record: T) => EarlierEnd | undefined,
): T {
  const before = endingOf(record);
  const changed = change(record);
  const after = endingOf(changed);
  if (!before || (before.at === after?.at && before.as === after.as)) return changed;
  return { ...changed, earlier_ends: [...(changed.earlier_ends ?? []), before] };
}
