import { CAPABILITIES } from "../../desk/registered-agents.ts";
import { DEFAULT_BOUNDS } from "../../desk/settings.ts";
import { RECIPE_DEFINITIONS } from "../../desk/templates/recipes.ts";
import { field } from "../call/fields.ts";
import { workflowField } from "../call/label.ts";
import { detachField, optionalRepoField, policyFields, requestField } from "./fields.ts";

export const startFields = {
  repo: optionalRepoField,
  workflow: workflowField,
  timeout: field.duration("The limit for one attempt of an agent; 30m by default"),
  detach: detachField,
};

/** These replace the Desk's bounds for one delegation tree. */
export const treeFields = {
  jobs: field.integer("The most jobs that run at once; 4 by default", { min: 1 }),
  maxDepth: field.integer(`How deep delegation may go; ${DEFAULT_BOUNDS.depth} by default`, { min: 1 }),
  maxJobs: field.integer(
    `The most jobs in all, counting the delegated ones; ${DEFAULT_BOUNDS.jobs} by default`,
    { min: 1 },
  ),
  maxTime: field.duration(
    `How long the agents may go on delegating, not counting pauses; ${DEFAULT_BOUNDS.time} by default`,
  ),
  maxWidth: field.integer(
    `The most jobs that an agent may delegate in one answer; ${DEFAULT_BOUNDS.width} by default`,
    {
      min: 1,
    },
  ),
  maxTokens: field.integer("Delegate no more once this many tokens are reported", { min: 1 }),
  maxCost: field.dollars("Delegate no more once the reported or estimated cost has reached this"),
};

export const changeFields = {
  branch: field.text("Review this branch", { placeholder: "BRANCH" }),
  range: field.text("Review these commits", { placeholder: "A..B" }),
  pr: field.integer("Review this pull request on GitHub", { min: 1 }),
  post: field.flag("With --pr, post the verdict there as a comment"),
  trustFork: field.flag("With --pr, check out a fork's files, which agents may then load or run"),
};

export const codeFields = {
  doneWhen: field.list("A criterion that a new goal is held to", { placeholder: "TEXT" }),
  ...policyFields,
  merge: field.flag("Land the work once it has passed"),
  skipNativeReviewFanout: field.flag(
    "Rely on the reviews that the leading agent delegates, and start no further one",
  ),
};

/** Of the commands that can do any kind of work. */
export const openFields = {
  agent: field.positional("Who leads: a registered agent or a portfolio id"),
  goal: requestField("What to do; with --task, what to add to its brief"),
  recipe: field.choice(
    "A built-in way to delegate",
    RECIPE_DEFINITIONS.map(({ name }) => name),
  ),
  action: field.choice("The kind of work", CAPABILITIES),
  task: field.taskInRepo("Work on this task"),
  ...changeFields,
  ...startFields,
  ...codeFields,
  pr: field.flagOrNumber("Open a pull request for the work; with a number, review that one"),
  ...treeFields,
};
