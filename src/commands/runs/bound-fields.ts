import { type Bounds, DEFAULT_BOUNDS, readSettings } from "../../desk/settings.ts";
import type { Store } from "../../store/store.ts";
import { durationText } from "../call/durations.ts";
import { field, type InputOf } from "../call/fields.ts";

export const maxCostField = field.dollars("Start no more agent work once the reported cost has reached this");

/** The flags that replace the Desk's bounds for one delegation tree. */
export const boundFields = {
  maxDepth: field.integer(`How deep delegation may go; ${DEFAULT_BOUNDS.depth} by default`, { min: 1 }),
  maxJobs: field.integer(`The most jobs in the tree; ${DEFAULT_BOUNDS.jobs} by default`, { min: 1 }),
  maxTime: field.duration(`How long it may delegate, less pauses; ${DEFAULT_BOUNDS.time} by default`),
  maxWidth: field.integer(`The most delegations in one result; ${DEFAULT_BOUNDS.width} by default`, {
    min: 1,
  }),
  maxTokens: field.integer("Delegate no more once this many tokens are reported", { min: 1 }),
  maxCost: field.dollars("Delegate no more once the reported cost has reached this"),
};

/** A flag, else `bounds` in desk.yaml, else the default. */
export function resolveBounds(desk: Store, given: Partial<InputOf<typeof boundFields>>): Bounds {
  const set = readSettings(desk).bounds ?? {};

  return {
    depth: given.maxDepth ?? set.depth ?? DEFAULT_BOUNDS.depth,
    jobs: given.maxJobs ?? set.jobs ?? DEFAULT_BOUNDS.jobs,
    time: durationText(given.maxTime) ?? set.time ?? DEFAULT_BOUNDS.time,
    width: given.maxWidth ?? set.width ?? DEFAULT_BOUNDS.width,
    tokens: given.maxTokens ?? set.tokens,
    cost: given.maxCost ?? set.cost,
    escalation_ttl: set.escalation_ttl ?? DEFAULT_BOUNDS.escalation_ttl,
  };
}
