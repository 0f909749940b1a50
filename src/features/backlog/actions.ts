import * as v from "valibot";
import { defineAction } from "../../engine/action.ts";

/** A job's name is its task, and all else is in the options of its run. */
const plain = { spec: v.object({}), result: v.object({}) };

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    deliver: typeof plain;
    survey: typeof plain;
  }
}

export default [
  defineAction({
    name: "deliver",
    ...plain,
    run: async (work) => (await import("./deliver.ts")).deliverTask(work),
    runsChild: true,
    isPaid: true,
  }),
  defineAction({
    name: "survey",
    ...plain,
    run: async (work) => (await import("./survey.ts")).awaitTasks(work),
    onlyWaits: true,
  }),
];
