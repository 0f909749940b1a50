import * as v from "valibot";
import { DurationSchema } from "../base/duration.ts";

export const CountSchema = v.pipe(v.number(), v.integer("must be whole"), v.minValue(1, "must be 1 or more"));

export const DollarsSchema = v.pipe(
  v.number("must be a number of dollars, such as 5 or 0.50"),
  v.finite("must be a number of dollars, such as 5 or 0.50"),
  v.gtValue(0, "must be above zero"),
);

/** What a delegation tree may use. Without `tokens` or `cost`, there is no such bound. */
export const BoundsSchema = v.object({
  depth: CountSchema,
  jobs: CountSchema,
  time: DurationSchema,
  width: CountSchema,
  tokens: v.optional(CountSchema),
  cost: v.optional(DollarsSchema),
  /** How long a pause waits for a person before the tree is finalized. */
  escalation_ttl: DurationSchema,
});

/** A misspelt bound would silently not hold, so it is refused. */
export const BoundSettingsSchema = v.strictObject(
  v.partial(BoundsSchema).entries,
  `takes only ${Object.keys(BoundsSchema.entries).join(", ")}`,
);

export type Bounds = v.InferOutput<typeof BoundsSchema>;

export const DEFAULT_BOUNDS: Bounds = { depth: 8, jobs: 64, time: "2h", width: 16, escalation_ttl: "24h" };
