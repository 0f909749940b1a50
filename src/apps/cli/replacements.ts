import { UsageError } from "../../base/refusal.ts";
import { hasFlag, type Token } from "./tokens.ts";

/** Commands of atdd-flow that Deskmoot lacks, up to their first unknown word, and what to use in their place. */
export const REPLACEMENTS = new Map([
  [
    "task handoff",
    "Report a phase with deskmoot post <thread> --expects-result --body '<phase and evidence>', and finished work with deskmoot task review.",
  ],
  [
    "task respond",
    "Answer a report with deskmoot result <thread> <message> --body '<answer>', and finished work with deskmoot task done or deskmoot task return.",
  ],
  [
    "cleanup",
    "Clear worktrees and branches with deskmoot gc or deskmoot seat retire. For anything else, add a task with deskmoot task add.",
  ],
  [
    "desk",
    "No Desk needs desk migrate: coordination.yaml is read as it is. Examine the Desk with deskmoot doctor.",
  ],
  [
    "linear mirror authorize",
    "Write pilot: <reference> in the config, and give that reference to deskmoot linear mirror task --apply --authorization.",
  ],
]);

export function refuseReplacedOption(command: string, tokens: Token[]): void {
  if (command !== "project configure" || !hasFlag(tokens, "vcs")) return;
  throw new UsageError("There is no option --vcs here: Deskmoot always uses Git.", {
    hint: "Leave it out. For Jujutsu, give --repository a checkout that is colocated with Git.",
  });
}
