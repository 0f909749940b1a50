import { LARGEST_ATTACHMENT_MB, MOST_ATTACHMENTS } from "../../desk/tasks/schema.ts";
import { field } from "../call/fields.ts";

const REPO_HELP =
  "The repository, as a project's name, a path or owner/repo; by default the one that you are in";

export const repoField = field.text(REPO_HELP, { placeholder: "R" });
export const optionalRepoField = field.text(`${REPO_HELP}, if any`, { placeholder: "R" });
export const detachField = field.flag("Return at once, and run in the background");

/** The flags that replace a project's policy for one task. */
export const policyFields = {
  check: field.list("A command that must pass; by default the repository's test script", {
    placeholder: "CMD",
  }),
  reviewer: field.list("An agent that must approve the work; by default one that wrote none of it", {
    placeholder: "NAME",
  }),
  setup: field.list(
    'A command that prepares a new worktree; by default the project\'s install command. Give "" for none',
    {
      placeholder: "CMD",
    },
  ),
  copy: field.list("An ignored file to bring into worktrees, such as .env", { placeholder: "PATH" }),
  protect: field.list("Paths that the work must not change", { placeholder: "GLOB" }),
  allow: field.list("A further command that the working agent may run", { placeholder: "CMD" }),
  rounds: field.integer(
    "The most turns that the agent gets to pass the checks and the review; 3 by default",
    { min: 1 },
  ),
  timeout: field.duration("The limit for one attempt of an agent or a check; 30m by default"),
  base: field.text(
    "The target branch, which the work starts from and lands on; by default the one that is checked out",
    { placeholder: "BRANCH" },
  ),
  pr: field.flag("Push the work and open a pull request; --merge then merges it on GitHub"),
  autonomy: field.choice("With full, lift the agent's own limits on commands", ["edit", "full"]),
};

export const attachField = field.list(
  `An image or a document for the agents; up to ${MOST_ATTACHMENTS} of ${LARGEST_ATTACHMENT_MB} MB each`,
  {
    placeholder: "FILE",
  },
);

export const maxCostField = field.dollars(
  "Start no more agent work once the reported or estimated cost has reached this",
);

export const PROMPT_BYTES = 2 * 1024 * 1024;

export function requestField(help: string) {
  return field.longText(help, { positional: true, maxBytes: PROMPT_BYTES });
}
