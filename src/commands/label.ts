import { requireLabel } from "../desk/journal/label.ts";
import { rootOf } from "../jobs/job.ts";
import { findRoot } from "../jobs/root.ts";
import type { Store } from "../store/store.ts";
import type { Context } from "./context.ts";
import { field } from "./fields.ts";

export const workflowField = field.text("A label for the jobs; inside a job, by default that job's", {
  placeholder: "LABEL",
});

/** The label for the jobs that this call makes: `--workflow`, else that of the job whose agent is calling. */
export function labelOfCall(
  desk: Store,
  given: string | undefined,
  { env }: Pick<Context, "env">,
): string | undefined {
  if (given !== undefined) return requireLabel(given);
  return env.DESKMOOT_JOB ? findRoot(desk, rootOf(env.DESKMOOT_JOB))?.workflow : undefined;
}
