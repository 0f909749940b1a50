import { requireLabel } from "../../desk/journal/entries.ts";
import type { Context } from "../../engine/context.ts";
import type { RunRow } from "../../engine/records/run.ts";
import { field } from "./fields.ts";
import { likeliest } from "./input.ts";

export const workflowField = field.text(
  "A label that groups these jobs with others. Inside a job, the default is that job's label",
  {
    placeholder: "LABEL",
  },
);

/** A label comes into being by use, so a script may well ask after one that has no jobs yet. */
export function noteIfUnused({ note }: Pick<Context, "note">, label: string, runs: RunRow[]): void {
  const known = new Set(runs.flatMap(({ workflow }) => workflow ?? []));
  if (known.has(requireLabel(label))) return;

  const meant = likeliest(label, [...known]);
  note(`No job has the label ${label}. ${meant ? `Did you mean ${meant}?` : "See deskmoot workflow list."}`);
}
