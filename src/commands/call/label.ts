import { requireLabel } from "../../desk/journal/entries.ts";
import type { Context } from "../../engine/context.ts";
import { runIdOf } from "../../engine/records/job.ts";
import { findRun, type RunRow } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { field } from "./fields.ts";
import { likeliest } from "./suggest.ts";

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
  if (env.DESKMOOT_JOB) return findRun(desk, runIdOf(env.DESKMOOT_JOB))?.workflow;
  // A `run:` stage is the user's own command, so it is given the label without a job's limits.
  return env.DESKMOOT_WORKFLOW ? requireLabel(env.DESKMOOT_WORKFLOW) : undefined;
}

/** A label comes into being by use, so a script may well ask after one that has no jobs yet. */
export function noteIfUnused({ note }: Pick<Context, "note">, label: string, runs: RunRow[]): void {
  const known = new Set(runs.flatMap(({ workflow }) => workflow ?? []));
  if (known.has(requireLabel(label))) return;

  const meant = likeliest(label, [...known]);
  note(`No job has the label ${label}. ${meant ? `Did you mean ${meant}?` : "See deskmoot workflow list."}`);
}
