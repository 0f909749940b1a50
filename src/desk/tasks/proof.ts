import { isDeepStrictEqual } from "node:util";
import { proveCriterion } from "./rules.ts";
import type { CheckRecord, Criterion, Preparation } from "./schema.ts";
import type { Task } from "./task.ts";

/** How the proof that a run writes begins. */
export const RUN_PROOF = "Checked by Deskmoot on ";

/** The same, also as version 0.1.0 began it. */
const ANY_RUN_PROOF = /(?:Judged by the reviewer\. )?Checked by Deskmoot on /;

const PARTS = ["setup", "copy", "folder"] as const;

/** A later commit voids what was run on earlier ones. Reruns on the same commit all stay. */
export function withChecks(task: Task, checks: CheckRecord[]): Task {
  const isNew = ({ job }: CheckRecord): boolean => !task.checks?.some((known) => known.job === job);
  const added = checks.filter(isNew);
  if (added.length === 0) return task;

  const kept = task.checks?.filter(({ commit }) => commit === added[0]?.commit) ?? [];
  return { ...task, checks: [...kept, ...added] };
}

/** Gives every criterion the task's checks as proof, below any that a person typed. */
export function proveByChecks(task: Task, actor: string): Task {
  const checks = task.checks ?? [];
  const runs = checks.map(({ command, exit_status, log }, index) => {
    const again = checks.findIndex((check) => check.command === command) < index ? " on a rerun" : "";
    return `\`${command}\` exited ${exit_status}${again} (log ${log})`;
  });
  const proof = `${RUN_PROOF}${checks[0]?.commit}: ${runs.join("; ")}`;

  return task.done_when.reduce((proven, criterion, index) => {
    const typed = criterion.proof?.split(ANY_RUN_PROOF)[0]?.trimEnd();
    return proveCriterion(proven, actor, index + 1, typed ? `${typed}\n${proof}` : proof, criterion.run);
  }, task);
}

/** A run's proof rests on the review that follows it, so it proves nothing once the work is sent back. */
export function proofStanding(
  status: Task["status"],
  { proof }: Criterion,
): "proven" | "returned" | "unproven" {
  if (!proof?.trim()) return "unproven";
  return status === "in_progress" && proof.search(ANY_RUN_PROOF) === 0 ? "returned" : "proven";
}

/** The parts of a policy that decide how a tree is made ready for its checks. */
export function preparationOf({ setup, copy, folder }: Preparation): Preparation {
  return { setup, copy, ...(folder && { folder }) };
}

/** The names of the parts that differ. Version 0.1.0 recorded none, and its checks still count. */
export function preparationChanges(recorded: Preparation | undefined, current: Preparation): string[] {
  return recorded ? PARTS.filter((part) => !isDeepStrictEqual(recorded[part], current[part])) : [];
}
