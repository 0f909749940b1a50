import * as v from "valibot";
import { type Bounds, BoundsSchema } from "../desk/bounds.ts";
import type { Root } from "./records/run.ts";

/** The one part of a delegation tree's options that is read outside its flow. */
const BoundedSchema = v.looseObject({ tree: v.looseObject({ bounds: BoundsSchema }) });

export function treeBounds({ options }: Root): Bounds | undefined {
  return v.is(BoundedSchema, options) ? options.tree.bounds : undefined;
}

/** A tree keeps it among its bounds, so that reaching it ends in a finalize. */
export function withCostBound(root: Root, cost: number): Root {
  const { options } = root;
  if (!v.is(BoundedSchema, options)) return { ...root, max_cost: cost };

  const tree = { ...options.tree, bounds: { ...options.tree.bounds, cost } };
  return { ...root, options: { ...options, tree } };
}
