import { requireLabel } from "../../desk/journal/entries.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { runIdOf } from "../records/job.ts";
import { findRun } from "../records/run.ts";

/** The label for the jobs that this call makes: `--workflow`, else that of the job that is calling. */
export function labelOfCall(
  desk: Store,
  given: string | undefined,
  { env }: Pick<Context, "env">,
): string | undefined {
  if (given !== undefined) return requireLabel(given);
  if (env.DESKMOOT_JOB) return findRun(desk, runIdOf(env.DESKMOOT_JOB))?.workflow;
  // A `run:` stage is the user's own command, so it is given the label without a job's limits.
  return env.DESKMOOT_WORKFLOW ? requireLabel(env.DESKMOOT_WORKFLOW) : undefined;
}
