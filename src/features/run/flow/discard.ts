import * as v from "valibot";
import { type Flow, readOptions, type Script, scripted } from "../../../engine/flow.ts";
import { BranchPlaceSchema } from "../../../engine/records/job-schema.ts";
import type { End, RunSpec } from "../../../engine/records/run.ts";

const DiscardSchema = v.object({
  seat: v.optional(v.string()),
  place: v.optional(BranchPlaceSchema),
  /** Where the task's candidates worked. */
  candidate_places: v.optional(v.array(BranchPlaceSchema)),
  replaces: v.optional(v.string()),
});

export type DiscardOptions = v.InferOutput<typeof DiscardSchema>;

/** Sets a task aside. It stays unfinished, so nothing that depends on it becomes ready. */
export const discard: Flow = Object.assign(scripted(setAside), {
  needsSandbox: ({ site }: RunSpec) => Boolean(site?.teardown.length),
});

function setAside(script: Script): End {
  const { seat, place, candidate_places = [], replaces } = readOptions(script.run, DiscardSchema);

  script.record({ kind: "discard", replaces });
  if (place) script.job({ key: "shelve", name: "shelve", action: "shelve", seat, place });
  for (const [index, each] of candidate_places.entries()) {
    script.job({ key: `shelve-c${index + 1}`, name: "shelve", action: "shelve", seat, place: each });
  }
  return { outcome: "done" };
}
