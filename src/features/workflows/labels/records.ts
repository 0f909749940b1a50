import * as v from "valibot";
import { Refusal } from "../../../base/refusal.ts";
import { type Description, listDescriptions } from "../../../desk/journal/description.ts";
import { labelFromName, requireLabel } from "../../../desk/journal/entries.ts";
import { listNotes, type Note } from "../../../desk/journal/note.ts";
import { type JobRow, listJobs } from "../../../engine/records/job.ts";
import { listRuns, type RunRow } from "../../../engine/records/run.ts";
import type { Listing } from "../../../store/listing.ts";
import type { RecordKind, Store } from "../../../store/store.ts";

/** All that is on file under one label. Each list is oldest first. */
export interface LabelRecords {
  label: string;
  runs: RunRow[];
  jobs: JobRow[];
  notes: Note[];
  descriptions: Description[];
  /** A file of that name in the Desk's workflows/ folder. */
  definition?: Heading;
}

interface Heading {
  name: string;
  file: string;
  description?: string;
}

// Whether the rest of the file is sound is for `workflow check` to say.
const HEADING: RecordKind<{ name?: unknown; description?: unknown }> = {
  noun: "workflow",
  schema: v.looseObject({}),
};

/** The records of every label, or of one, with each folder read once. */
export function readLabels(desk: Store, only?: string): Listing<LabelRecords> {
  const labels = new Map<string, LabelRecords>();
  const under = (label: string | undefined): LabelRecords | undefined => {
    if (label === undefined || (only !== undefined && label !== only)) return undefined;
    if (!labels.has(label)) labels.set(label, { label, runs: [], jobs: [], notes: [], descriptions: [] });
    return labels.get(label);
  };

  const runs = listRuns(desk);
  const jobs = listJobs(desk);
  const notes = listNotes(desk, only);
  const descriptions = listDescriptions(desk, only);
  const headings = listHeadings(desk);

  for (const run of runs.rows) under(run.workflow)?.runs.push(run);
  for (const job of jobs.rows) under(job.workflow)?.jobs.push(job);
  for (const note of notes.rows) under(note.workflow)?.notes.push(note);
  for (const description of descriptions.rows) under(description.workflow)?.descriptions.push(description);
  for (const heading of headings.rows) {
    const records = under(labelFromName(heading.name) ?? heading.name);
    if (records) records.definition = heading;
  }

  // A broken run may be any label's, but a broken job or workflow file says by its path whose it is.
  const folders = labels.get(only ?? "")?.runs.map(({ id }) => `jobs/${id}/`) ?? [];
  const faults = [
    ...[runs, notes, descriptions].flatMap((listing) => listing.faults),
    ...jobs.faults.filter(({ file }) => only === undefined || folders.some((each) => file.startsWith(each))),
    ...headings.faults.filter(({ file }) => only === undefined || labelFromName(stemOf(file)) === only),
  ];
  return { rows: [...labels.values()], faults };
}

/** The runs under a label. One without any is refused, so that a mistyped label starts no journal. */
export function requireLabelled(desk: Store, label: string): RunRow[] {
  requireLabel(label);
  const runs = listRuns(desk).rows.filter(({ workflow }) => workflow === label);
  if (runs.length > 0) return runs;
  throw unknownLabel(label);
}

export function unknownLabel(label: string): Refusal {
  return new Refusal("not-found", `No job has the label ${label}.`, {
    hint: `See the labels with deskmoot workflow list, or start work with --workflow ${label}.`,
  });
}

function stemOf(file: string): string {
  return file.replace(/^workflows\/|\.ya?ml$/g, "");
}

export function listHeadings(desk: Store): Listing<Heading> {
  const names = desk.names("workflows").filter((name) => /\.ya?ml$/.test(name));
  const files = names.map((name) => `workflows/${name}`);
  return desk.list(HEADING, "workflows", files, ({ name, description }, file) => ({
    name: String(name ?? stemOf(file)),
    file,
    description: typeof description === "string" ? description : undefined,
  }));
}
