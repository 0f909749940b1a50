import type { GitHub, Pull } from "../../services/github/types.ts";
import { type Sighting, unhandledRemarks } from "./rule.ts";

const NOTHING_SAID = { checks: [], reviews: [], reviewComments: [], comments: [] };

/** One request after another, as GitHub asks. Access is looked up anew each time, as it can be withdrawn. */
export async function sight(github: GitHub, pull: Pull, handled: ReadonlySet<string>): Promise<Sighting> {
  if (pull.state !== "open" || pull.fork) return { pull, ...NOTHING_SAID, writers: [] };

  // Comments come before reviews, so that none is seen without the review that it belongs to.
  const said = {
    pull,
    checks: await github.checks(pull.head.commit),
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
