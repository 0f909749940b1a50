import { DEFAULT_BOUNDS } from "../../desk/settings.ts";
import { field } from "../call/fields.ts";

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
