import { field } from "../call/fields.ts";

const REPO_HELP = "A project, a path or owner/repo; by default the repository around you";

export const repoField = field.text(REPO_HELP, { placeholder: "R" });
export const optionalRepoField = field.text(`${REPO_HELP}, if any`, { placeholder: "R" });
export const detachField = field.flag("Return at once, and run in the background");
