import { unlessSystemError } from "../base/refusal.ts";
import { maskOutput, trimOutput } from "../process/trim.ts";
import { LONG_PROMPT_FILE } from "./agent-jobs/prompt.ts";
import { isPassedOn } from "./records/answers.ts";
import { attemptFolder } from "./records/job.ts";
import type { Work } from "./work.ts";

const LARGEST_PROMPT_BYTES = 128 * 1024;

/** The output of an attempt that has ended is never read again, nor are the prompts of a job that is done. */
export function trimAttempts(work: Work): void {
  const { id, state, attempts, result } = work.job;
  const needsWhole = result?.whole_bytes !== undefined && isPassedOn(work, result.whole_bytes);

  // On a full disk the log stays as it is, and so does the job.
  unlessSystemError(() => {
    for (const [index, { ended_at }] of attempts.entries()) {
      const folder = attemptFolder(work.desk, id, index + 1);
      if (state !== "done" && ended_at === undefined) {
        maskOutput(folder);
        continue;
      }

      const isTheAnswer = needsWhole && index === attempts.length - 1;
      trimOutput(folder, isTheAnswer ? ["stderr"] : ["stdout", "stderr"]);
      if (state === "done") trimOutput(folder, ["input", LONG_PROMPT_FILE], LARGEST_PROMPT_BYTES);
    }
  });
}
