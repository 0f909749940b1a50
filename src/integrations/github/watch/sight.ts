import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import type { Pull } from "../api/types.ts";
import { type Sighting, unhandledRemarks } from "../flow/watch-rule.ts";
import { type PullSource, readReadiness } from "../pulls/evidence.ts";

const NOTHING_SAID = { checks: [], reviews: [], reviewComments: [], comments: [] };

/** One request after another, as GitHub asks. Access is looked up anew each time, as it can be withdrawn. */
export async function sight(
  source: PullSource,
  recorded: TaskPullRequest,
  pull: Pull,
  handled: ReadonlySet<string>,
): Promise<Sighting> {
  if (pull.state !== "open" || pull.fork) return { pull, ...NOTHING_SAID, writers: [] };

  const { github, bots } = source;
  const head = pull.head.commit;
  const { checks, mergeState, queue } = await readReadiness(
    source,
    pull,
    recorded.head === head ? recorded : { head },
  );

  // Comments come before reviews, so that none is seen without the review that it belongs to.
  const said = {
    pull: { ...pull, mergeState },
    checks,
    bots,
    isQueued: queue?.isQueued,
    reviewComments: await github.reviewComments(pull.number),
    reviews: await github.reviews(pull.number),
    comments: await github.comments(pull.number),
  };

  const { orders, requests } = unhandledRemarks(said, handled);
  const writers: string[] = [];
  for (const author of new Set([...orders, ...requests].map((remark) => remark.author))) {
    if (["admin", "write"].includes(await github.permission(author))) writers.push(author);
  }
  return { ...said, writers };
}
