import { requireLabel } from "../../desk/journal/label.ts";
import { rootOf } from "../../jobs/records/job.ts";
import { findRoot } from "../../jobs/records/root.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "./context.ts";
import { field } from "./fields.ts";

export const workflowField = field.text("A label for the jobs; inside a job, by default that job's", {
  placeholder: "LABEL",
});

/** The label for the jobs that this call makes: `--workflow`, else that of the job that is calling. */
export function labelOfCall(
  desk: Store,
  given: string | undefined,
  { env }: Pick<Context, "env">,
): string | undefined {
  if (given !== undefined) return requireLabel(given);
  if (env.DESKMOOT_JOB) return findRoot(desk, rootOf(env.DESKMOOT_JOB))?.workflow;
  // A `run:` stage is the user's own command, so it is given the label without a job's limits.
  return env.DESKMOOT_WORKFLOW ? requireLabel(env.DESKMOOT_WORKFLOW) : undefined;
}
