import type { TaskChange } from "../../desk/tasks/changes.ts";
import { preparationOf } from "../../desk/tasks/proof.ts";
import type { Preparation } from "../../desk/tasks/schema.ts";
import type { Run } from "../records/run.ts";

/** Undefined for a run that version 0.1.0 began: it inferred other setups, and must still be able to land. */
export function preparationIn({ site, flow_version }: Run): Preparation | undefined {
  return site && flow_version !== undefined ? preparationOf(site) : undefined;
}

/** A check proves something only under the setup that its run had, so its record names that. */
export function withPreparation(change: TaskChange, run: Run): TaskChange {
  if (change.kind !== "checked") return change;
  const preparation = preparationIn(run);
  return { ...change, checks: change.checks.map((check) => ({ preparation, ...check })) };
}
