import * as v from "valibot";

const ChangedPathSchema = v.object({
  path: v.string(),
  status: v.picklist(["added", "modified", "deleted"]),
});

/** What a change does to the tests and to their harness. Long lists are cut, but keep some paths of each status. */
export const SuiteChangeSchema = v.object({
  /** Test files, with their fixtures and snapshots. */
  tests: v.array(ChangedPathSchema),
  /** Whatever runs, configures or selects tests. A manifest is here only if such a part of it changed. */
  harness: v.array(ChangedPathSchema),
  /** Source files whose own tests changed. No commit can hold their old tests together with their new code. */
  inline: v.array(v.string()),
  /** A phrase for each loss, such as `test/cart.test.js: "adds up" is skipped`. */
  weakened: v.array(v.string()),
  /** Nothing takes the place of what was lost. No new test makes up for an old one that is skipped or emptied. */
  only_weakened: v.boolean(),
  /** There are fewer tests or assertions than before, however long the files have become. */
  shrunk: v.optional(v.boolean()),
});

export type SuiteChange = v.InferOutput<typeof SuiteChangeSchema>;
export type ChangedPath = v.InferOutput<typeof ChangedPathSchema>;
