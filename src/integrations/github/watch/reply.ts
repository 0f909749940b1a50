import { randomHex } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { cut } from "../../../base/wording.ts";
import { OWN_MARK } from "../flow/remarks.ts";
import { inert } from "../flow/text.ts";
import { type Handled, readHandled, updateHandled } from "../pulls/watch-history.ts";
import type { Followed } from "./look.ts";
import { publishes } from "./look.ts";

const LONGEST_QUOTE = 4000;

type Reply = NonNullable<Handled["reply"]>;

/**
 * Posts only where `--pr` or the policy allows it. The reply is saved in one write with the `change` that it
 * tells of, so a kill does not lose it.
 */
export async function reply(
  followed: Followed,
  { sentence, quote = "" }: { sentence: string; quote?: string },
  change: (handled: Handled) => Partial<Handled> = () => ({}),
): Promise<void> {
  const { desk, open, task } = followed;
  const owed = publishes(open.project, task) ? compose(followed, sentence, quote) : undefined;
  updateHandled(desk, task, (handled) => ({ ...change(handled), reply: owed }));
  if (owed) await post(followed, owed);
}

/** Posts the reply that a killed `watch` left, unless it got through. */
export async function sendOwedReply(followed: Followed): Promise<void> {
  const { desk, open, github, task, pull } = followed;
  const owed = readHandled(desk, task).reply;
  if (!owed) return;

  const isPosted = (await github.comments(pull.number)).some(({ body }) => body.includes(owed.mark));
  if (!isPosted && publishes(open.project, task)) await post(followed, owed);
  else updateHandled(desk, task, () => ({ reply: undefined }));
}

function compose({ context, desk, open }: Followed, sentence: string, quote: string): Reply {
  const folders = [open.project.worktree_root, open.project.repository, desk.root, context.env.HOME ?? ""];
  const lines = cut(inert(quote, folders), LONGEST_QUOTE).split("\n");
  const asCode = lines.map((line) => `    ${line}`).join("\n");
  return { mark: `<!-- reply ${randomHex(16)} -->`, text: `${sentence}\n\n${asCode}`.trimEnd() };
}

/** A reply that GitHub refuses is dropped, so that it does not hold up the pull request. */
async function post({ context, desk, github, task, pull }: Followed, { mark, text }: Reply): Promise<void> {
  try {
    await github.postComment(pull.number, `${OWN_MARK}\n${mark}\n\n${text}`);
  } catch (error) {
    if (!(error instanceof Refusal) || context.signal.aborted) throw error;
    context.warn(`No reply was posted on #${pull.number}: ${error.message}`);
  }
  updateHandled(desk, task, () => ({ reply: undefined }));
}
