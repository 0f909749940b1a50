import { CAPABILITIES } from "../../desk/registered-agents.ts";
import { RECIPE_DEFINITIONS } from "../../desk/templates/recipes.ts";
import { field } from "../call/fields.ts";
import { workflowField } from "../call/label.ts";
import { boundFields } from "../runs/bound-fields.ts";
import { detachField, optionalRepoField } from "../runs/fields.ts";
import { policyFields } from "../runs/policy-fields.ts";

export const PROMPT_BYTES = 2 * 1024 * 1024;

const { agent: _named, ...policy } = policyFields;

export function requestField(help: string) {
  return field.longText(help, { positional: true, maxBytes: PROMPT_BYTES });
}

export const startFields = {
  repo: optionalRepoField,
  workflow: workflowField,
  timeout: field.duration("The limit for one attempt of an agent; 30m by default"),
  detach: detachField,
};

export const treeFields = {
  jobs: field.integer("The most jobs that run at once; 4 by default", { min: 1 }),
  ...boundFields,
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
  ...policy,
  merge: field.flag("Land the work once it has passed"),
  skipNativeReviewFanout: field.flag("Leave the review to the coordinator's own review legs"),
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
