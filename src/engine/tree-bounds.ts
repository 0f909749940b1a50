import * as v from "valibot";
import { type Bounds, BoundsSchema } from "../desk/settings.ts";
import type { Run } from "./records/run.ts";

/** The one part of a delegation tree's options that is read outside its flow. */
const BoundedSchema = v.looseObject({ tree: v.looseObject({ bounds: BoundsSchema }) });

export function treeBounds({ options }: Run): Bounds | undefined {
  return v.is(BoundedSchema, options) ? options.tree.bounds : undefined;
}

/** A tree keeps it among its bounds, so that reaching it ends in a finalize. */
export function withCostBound(run: Run, cost: number): Run {
  const { options } = run;
  if (!v.is(BoundedSchema, options)) return { ...run, max_cost: cost };

  const tree = { ...options.tree, bounds: { ...options.tree.bounds, cost } };
  return { ...run, options: { ...options, tree } };
}
