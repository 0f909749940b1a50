import { compareAge } from "../../../base/collections.ts";
import { safeField, toTheSecond } from "../../../base/columns.ts";
import { paintState, section, sections, type View } from "../../../base/view.ts";
import { requireLabel } from "../../../desk/journal/entries.ts";
import type { LatestHandoff } from "../../../desk/journal/handoff.ts";
import type { Note } from "../../../desk/journal/note.ts";
import { describeUsage } from "../../../engine/records/usage.ts";
import { loadActions, type Registry } from "../../../engine/registry.ts";
import type { Listing } from "../../../store/listing.ts";
import type { Store } from "../../../store/store.ts";
import { jobOutcomeOf, type ListedJob, paintStanding, toListedJob } from "../../history/rows.ts";
import { type StageStatus, workflowStatus } from "../status.ts";
import { type LabelOverview, overviewOf } from "./overview.ts";
import { readLabels, unknownLabel } from "./records.ts";

export interface WorkflowPage extends LabelOverview {
  stages: StageStatus[];
  /** The newest entries of both kinds, oldest first. */
  jobs: ListedJob[];
  notes: Note[];
  /** How many older entries are left out. The totals count them. */
  omitted: number;
}

/** Plain data, for any front door. A `limit` of 0 gives every entry. */
export async function workflowPage(
  desk: Store,
  registry: Registry,
  label: string,
  limit: number,
): Promise<{ page: WorkflowPage; faults: Listing<unknown>["faults"] }> {
  const { rows, faults } = readLabels(desk, requireLabel(label));
  const [records] = rows;
  if (!records) throw unknownLabel(label);

  const entries = [...records.jobs, ...records.notes].sort(compareAge);
  const kept = new Set<object>(entries.slice(-limit));
  const runs = new Map(records.runs.map((run) => [run.id, run]));
  const actions = await loadActions(registry);
  const overview = await overviewOf(desk, registry, actions, records);

  // A broken job spoils the picture of the stages, which refuses, but not the journal.
  const hasStages = overview.stages_state !== null && !faults.some(({ file }) => file.startsWith("jobs/"));
  const page = {
    ...overview,
    stages: (hasStages && workflowStatus(desk, label)?.stages) || [],
    jobs: records.jobs
      .filter((job) => kept.has(job))
      .map((job) => toListedJob(desk, actions, job, runs.get(job.root))),
    notes: records.notes.filter((note) => kept.has(note)),
    omitted: entries.length - kept.size,
  };
  return { page, faults };
}

export function workflowTable(overviews: LabelOverview[], view: View): string {
  const rows = overviews.map((overview) => [
    safeField(overview.label),
    paintOutcome(overview, view),
    paintLabelState(overview, view),
    overview.status ?? "",
    jobCounts(overview),
    view.oneLine(safeField(overview.description), Math.max(view.width / 2, 30)),
  ]);
  return view.columns(rows);
}

export function workflowText(page: WorkflowPage, view: View): string {
  const { label, description, status, stages_state, definition, projects, handoff, omitted } = page;
  const facts = factRows([
    ["outcome", page.outcome],
    ["status", status],
    ["stages", stages_state],
    ["file", definition],
    ["repos", projects.join(", ")],
    ["jobs", jobCounts(page)],
    ["usage", page.state === "defined" ? null : (describeUsage(page.usage) ?? "unknown")],
  ]);

  const entries = [...page.jobs, ...page.notes]
    .sort(compareAge)
    .map((entry) => ("body" in entry ? noteRow(entry, view) : jobRow(entry, view)));
  const older = omitted > 0 ? `${omitted} older: deskmoot workflow show ${label} --limit 0\n` : "";

  const heading = `${view.bold(label)}  ${paintLabelState(page, view)}  ${safeField(description)}`;
  return sections([
    `${heading}\n${view.columns(facts, { indent: "  " })}`,
    section("Handoff", handoff && view.columns(handoffRows(handoff)), view),
    section("Journal", older + view.columns(entries), view),
  ]);
}

function paintOutcome({ outcome }: LabelOverview, view: View): string {
  return outcome ? paintState(outcome, view) : "";
}

function paintLabelState({ state }: LabelOverview, view: View): string {
  if (state === "active") return view.cyan(state);
  return state === "stalled" ? view.red(state) : state;
}

function jobCounts({ job_counts }: LabelOverview): string {
  return Object.entries(job_counts)
    .map(([state, count]) => `${count} ${state}`)
    .join(", ");
}

function handoffRows({ pane, session, workdir, resume }: LatestHandoff): string[][] {
  // Cut or made safe, the command would lead to another folder.
  const isShowable = resume === null || safeField(resume) === resume;
  return factRows([
    ["pane", pane],
    ["session", session],
    ["workdir", workdir],
    ["resume", isShowable ? resume : "It does not fit one safe line; --json has it."],
  ]);
}

function factRows(facts: [name: string, value: string | null][]): string[][] {
  return facts.flatMap(([name, value]) => (value ? [[name, safeField(value)]] : []));
}

function noteRow({ created_at, author, body, status, remember }: Note, view: View): string[] {
  const marks = [status === undefined ? "" : `status ${status || "unset"}`, remember ? "remembered" : ""];
  const tags = marks.flatMap((mark) => (mark ? [view.dim(`(${mark})`)] : []));
  return [view.dim(toTheSecond(created_at)), "note", safeField(author), [safeField(body), ...tags].join(" ")];
}

function jobRow(job: ListedJob, view: View): string[] {
  const gist = safeField([job.name, jobOutcomeOf(job)].filter(Boolean).join(": "));
  const time = view.dim(toTheSecond(job.created_at));
  return [time, paintStanding(job, view), safeField(job.agent), `${gist} ${view.dim(safeField(job.id))}`];
}
