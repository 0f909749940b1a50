import type { RootRow } from "../../engine/records/run.ts";
import { STAGES_FLOW } from "./options.ts";

/** All of `roots`, which are oldest first, but those that a workflow's reset has left behind. */
export function currentRoots(roots: RootRow[]): RootRow[] {
  const staged = roots.filter(({ flow }) => flow === STAGES_FLOW);
  const latest = new Map(staged.map(({ workflow, id }) => [workflow, id]));
  return roots.filter(({ flow, workflow, id }) => flow !== STAGES_FLOW || latest.get(workflow) === id);
}
