import type { RunRow } from "../../engine/records/run.ts";
import { STAGES_FLOW } from "./options.ts";

/** All of `roots`, which are oldest first, but those that a workflow's reset has left behind. */
export function currentRuns(runs: RunRow[]): RunRow[] {
  const staged = runs.filter(({ flow }) => flow === STAGES_FLOW);
  const latest = new Map(staged.map(({ workflow, id }) => [workflow, id]));
  return runs.filter(({ flow, workflow, id }) => flow !== STAGES_FLOW || latest.get(workflow) === id);
}
