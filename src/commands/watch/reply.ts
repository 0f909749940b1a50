import { inert } from "../../flows/deliver/pull-request/text.ts";
import { OWN_MARK } from "../../flows/watch/remarks.ts";
import { publishes } from "../../flows/watch/standing.ts";
import { cut } from "../../store/cut.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Followed } from "./followed.ts";

const LONGEST_QUOTE = 4000;

/** Posts only where `--pr` or the policy allows it. A reply that fails is dropped, so none comes twice. */
export async function reply(followed: Followed, sentence: string, quote = ""): Promise<void> {
  const { context, desk, open, github, task, pull } = followed;
  if (!publishes(open.project, task)) return;

  const folders = [open.project.worktree_root, open.project.repository, desk.root, context.env.HOME ?? ""];
  const lines = cut(inert(quote, folders), LONGEST_QUOTE).split("\n");
  const asCode = lines.map((line) => `    ${line}`).join("\n");
  try {
    await github.postComment(pull.number, [OWN_MARK, sentence, asCode].join("\n\n").trimEnd());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    context.warn(`No reply was posted on #${pull.number}: ${error.message}`);
  }
}
