import * as v from "valibot";
import { defineAction } from "../../engine/action.ts";

const texts = v.array(v.string());

const experiment = {
  spec: v.object({
    command: v.string(),
    /** The code, and where it and the suite both come from. */
    place: v.object({ kind: v.literal("commit"), commit: v.string(), base: v.string() }),
    /** The commit whose tests are run on that code. */
    suite: v.string(),
    /** The harness comes with the tests. */
    with_harness: v.boolean(),
    /** All of the task's checks, which say what the harness is. */
    checks: texts,
    /** Takes the place of the run's `setup`. */
    setup: v.optional(texts),
  }),
  result: v.object({
    /** Only `passed` and `failed` say something about the code. */
    tests: v.picklist(["passed", "failed", "none ran", "not built", "not run"]),
    failures: texts,
    output: v.string(),
    log: v.string(),
  }),
};

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    experiment: typeof experiment;
  }
}

export default [
  defineAction({
    name: "experiment",
    ...experiment,
    run: async (work) => (await import("./experiment.ts")).runExperiment(work),
    describe: ({ tests }) => ({ gist: tests }),
    isConfined: () => true,
    isPortable: true,
  }),
];
