import { mask } from "../../../base/secrets/mask.ts";
import { readJobs } from "../../../engine/records/job.ts";
import { jobsOf } from "../../../engine/records/job-schema.ts";
import type { Outcome } from "../../../engine/work.ts";
import type { Pull } from "../api/types.ts";
import { isReviewBot } from "../delivery/review-bots.ts";
import { requestsIn } from "../flow/remarks.ts";
import type { Errand } from "./pull-job.ts";
import { markHandled, readHandled } from "./watch-history.ts";

/** What the project's review bots have found and no driver has heard. `watch` shares the record of that. */
export async function unheardFindings(
  { work, run, github, options }: Errand,
  pull: Pull,
): Promise<Outcome<"merge-pull"> | undefined> {
  const bots = options.landing?.github?.review_bots;
  if (!bots?.length) return undefined;

  // This run would not have come back to merge unless its driver had heard what its earlier tries found.
  const handled = readHandled(work.desk, run).causes;
  const heard = jobsOf("merge-pull", readJobs(work.desk, work.run.id))
    .flatMap(({ result }) => (result && "findings" in result && result.findings) || [])
    .filter((cause) => !handled.includes(cause));
  if (heard.length > 0) markHandled(work.desk, run, heard);

  const comments = await github.reviewComments(pull.number);
  const found = requestsIn(await github.reviews(pull.number), comments, bots).filter(
    ({ author, cause }) => isReviewBot(author, bots) && !handled.includes(cause) && !heard.includes(cause),
  );
  if (found.length === 0) return undefined;

  const authors = [...new Set(found.map(({ author }) => author))].join(", ");
  const message = `Pull request #${pull.number} has findings by ${authors}.`;
  return {
    result: {
      obstacle: { code: "pull-findings", message, hint: pull.url },
      output: mask(found.map(({ text }) => text).join("\n\n")),
      findings: found.map(({ cause }) => cause),
    },
  };
}
