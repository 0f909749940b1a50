import { durationText } from "../../base/time.ts";
import type { TaskRun } from "../../desk/tasks/schema.ts";

/** What a caller may give in place of a project's policy. */
export interface PolicyValues
  extends Partial<Record<"check" | "reviewer" | "setup" | "copy" | "protect" | "allow", string[]>> {
  agent?: string;
  rounds?: number;
  /** In milliseconds. */
  timeout?: number;
  base?: string;
  pr?: boolean;
  autonomy?: "edit" | "full";
  merge?: boolean;
  noMerge?: boolean;
}

/** Holds only what was given, so that it can be laid over a task's earlier flags. */
export function policyFlags(given: PolicyValues): Partial<TaskRun> {
  const { check, agent, reviewer: reviewers, setup, copy, protect, allow, rounds, base: target } = given;
  const timeout = durationText(given.timeout);
  const values = { check, agent, reviewers, setup, copy, protect, allow, rounds, target, timeout };

  const isGiven = (value: unknown): boolean =>
    Array.isArray(value) ? value.length > 0 : value !== undefined;
  const flags: Partial<TaskRun> = Object.fromEntries(
    Object.entries(values).filter(([, value]) => isGiven(value)),
  );
  if (given.autonomy) flags.autonomy = given.autonomy === "full" ? "full" : undefined;
  if (given.merge || given.noMerge) flags.merge = given.merge || undefined;
  if (given.pr) flags.land = "pr";
  return flags;
}
