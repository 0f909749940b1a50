import * as v from "valibot";
import { RoutingSchema } from "../../desk/tasks/reviews.ts";
import { defineAction } from "../../engine/action.ts";

const texts = v.optional(v.array(v.string()));

export const RoutedSchema = v.object({
  /** How far the review must look, and who is to do it. */
  routed: v.object({ routing: RoutingSchema, agent: v.string() }),
});

const route = {
  spec: v.object({
    /** The review to route: its task, who may do it, and the names of the files that it is about. */
    routes: v.object({
      task: v.string(),
      candidates: v.array(v.string()),
      plan_artifacts: texts,
      changed_files: texts,
    }),
  }),
  result: RoutedSchema,
};

declare module "../../engine/records/job-schema.ts" {
  interface ActionSchemas {
    route: typeof route;
  }
}

export default [
  defineAction({ name: "route", ...route, run: async (work) => (await import("./route.ts")).route(work) }),
];
