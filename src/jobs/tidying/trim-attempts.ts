import { unlessSystemError } from "../../store/refusal.ts";
import type { Store } from "../../store/store.ts";
import { LONG_PROMPT_FILE } from "../agent/prompt.ts";
import { trimOutput } from "../process/trim.ts";
import { attemptFolder } from "../records/job.ts";
import type { Job } from "../records/job-schema.ts";

const LARGEST_LOG_BYTES = 1024 * 1024;
const LARGEST_PROMPT_BYTES = 128 * 1024;

/** A job that is done never reads its prompts or its agent's events again. */
export function trimAttempts(desk: Store, { id, state, agent, attempts, result }: Job): void {
  if (state !== "done") return;

  // On a full disk the log stays as it is, and the job stays done.
  unlessSystemError(() => {
    for (let number = 1; number <= attempts.length; number++) {
      const folder = attemptFolder(desk, id, number);
      trimOutput(folder, ["input", LONG_PROMPT_FILE], LARGEST_PROMPT_BYTES);

      const isTheAnswer = number === attempts.length && result?.whole_bytes !== undefined;
      if (agent) trimOutput(folder, isTheAnswer ? ["stderr"] : ["stdout", "stderr"], LARGEST_LOG_BYTES);
    }
  });
}
