import { unlessRefused } from "../../base/refusal.ts";
import { paintState, type View } from "../../base/view.ts";
import { type Actions, actionOf, faultIn } from "../../engine/action.ts";
import { reasonForWaiting } from "../../engine/limits.ts";
import { findJob, isAbandoned, type JobRow, jobFile } from "../../engine/records/job.ts";
import type { JobState } from "../../engine/records/job-schema.ts";
import { pausedSinceKill } from "../../engine/records/pauses.ts";
import type { RunRow } from "../../engine/records/run.ts";
import { inTreeOrder, type Subtree, subtreesOf } from "../../engine/records/subtrees.ts";
import {
  describeCost,
  timeAtWork,
  totalUsage,
  type UsageTotal,
  workSpan,
} from "../../engine/records/usage.ts";
import { gistOf } from "../../engine/runner/progress.ts";
import { hasLiveProcess, runState } from "../../engine/runs/control.ts";
import { isAtWork } from "../../engine/runs/state.ts";
import { isSetback, type Verdict, verdictOf } from "../../engine/verdict.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";

/**
 * What is true now of a job. A record stays `running` when its runner is killed: the job is then
 * `unattended` while its process lives on, and `interrupted` after that. One whose worker died is `ready`.
 */
export type JobStanding = JobState | "unattended" | "interrupted";

type Nullable<Key extends keyof JobRow> = { [Field in Key]: NonNullable<JobRow[Field]> | null };

export type ListedJob = Pick<JobRow, "id" | "name" | "action" | "state" | "root" | "needs" | "created_at"> &
  Nullable<"agent" | "workflow" | "parent" | "result" | "project" | "task" | "failure"> &
  Nullable<"title" | "type" | "priority" | "ended_at"> & {
    standing: JobStanding;
    verdict: Verdict | null;
    duration_ms: number | null;
    /** Its result in a few words. */
    gist: string | null;
    /** Of a job that waits or is blocked: what people call the jobs that it needs. */
    needs_names?: string[];
  };

function jobStandingOf(desk: Store, job: JobRow, run: RunRow | undefined): JobStanding {
  if (job.state !== "running" || job.outside || !run) return job.state;
  if (isAbandoned(desk, job)) return "ready";

  if (isAtWork(runState(desk, run))) return "running";
  return hasLiveProcess(desk, job.id) ? "unattended" : "interrupted";
}

/** What jobs are counted and filtered by. A `setback` is done, but its answer was no. */
export type JobGroup = JobStanding | "setback";

export function jobGroupOf(desk: Store, actions: Actions, job: JobRow, run: RunRow | undefined): JobGroup {
  return isSetback(verdictOf(job, actionOf(actions, job))) ? "setback" : jobStandingOf(desk, job, run);
}

/** What a job at work waits for. An edited record's id may be a path, and then names no note. */
export function waitOf(desk: Store, { id, state }: JobRow): string | undefined {
  return state === "running" && /^[^./\\][^/\\]*$/.test(id) ? reasonForWaiting(desk, id) : undefined;
}

/** The job as its time is to be counted. Neither a kill nor a wait that still lasts is on its record. */
export function timedJob(desk: Store, job: JobRow, run: RunRow | undefined): JobRow {
  if (jobStandingOf(desk, job, run) === "interrupted") return pausedSinceKill(desk, job);
  return job.attempts.length === 0 && waitOf(desk, job) ? { ...job, started_at: undefined } : job;
}

export function timeOfRun(desk: Store, run: RunRow, jobs: JobRow[]): number {
  return timeAtWork(jobs.map((job) => timedJob(desk, job, run)));
}

export function toListedJob(desk: Store, actions: Actions, job: JobRow, run: RunRow | undefined): ListedJob {
  const standing = jobStandingOf(desk, job, run);
  const timed = timedJob(desk, job, run);
  return {
    id: job.id,
    name: job.name,
    title: job.title ?? null,
    type: job.type ?? null,
    priority: job.priority ?? null,
    action: job.action,
    agent: job.agent ?? null,
    state: job.state,
    standing,
    verdict: verdictOf(job, actionOf(actions, job)) ?? null,
    workflow: job.workflow ?? null,
    parent: job.parent ?? null,
    root: job.root,
    needs: job.needs,
    project: job.project ?? null,
    task: job.task ?? null,
    created_at: job.created_at,
    ended_at: job.ended_at ?? null,
    duration_ms: workSpan(timed) ? timeAtWork([timed]) : null,
    result: job.result ?? null,
    gist: job.result ? gistOf(job, actionOf(actions, job)) : null,
    failure: job.failure ?? null,
    ...(isHeldUp(job) && { needs_names: job.needs.map((id) => nameOfNeed(desk, id, run)) }),
  };
}

function isHeldUp({ state }: JobRow): boolean {
  return state === "waiting" || state === "blocked";
}

/** A stage goes by its name, since its id holds a hash. A job of the board or of another run goes by its id. */
export function nameOfNeed(desk: Store, id: string, run: RunRow | undefined): string {
  if (!run || !id.startsWith(`${run.id}.`)) return id;

  const name = run.board ? undefined : unlessRefused(() => findJob(desk, id))?.name;
  return name ?? id.slice(run.id.length + 1);
}

/** Damage in an action's own fields, which the reading of a job's file does not see. */
export function actionFaults(actions: Actions, jobs: JobRow[]): Listing<JobRow>["faults"] {
  return jobs.flatMap((job) => {
    const message = faultIn(actionOf(actions, job), job);
    return message ? { file: jobFile(job.id), message } : [];
  });
}

/** A setback is `done`, and must not look good. */
export function paintStanding(
  { standing, verdict }: Pick<ListedJob, "standing" | "verdict">,
  view: View,
): string {
  return isSetback(verdict) ? view.yellow(standing) : paintState(standing, view);
}

export function jobTable(jobs: ListedJob[], view: View): string {
  const rows = jobs.map((job) => [
    job.id,
    paintStanding(job, view),
    view.oneLine([job.agent, job.type && `(${job.type})`].filter(Boolean).join(" ")),
    job.duration_ms === null ? "" : view.duration(job.duration_ms),
    summaryOf(job, view),
  ]);
  return view.columns(rows);
}

function summaryOf(job: ListedJob, view: View): string {
  const title = job.title ?? job.name;
  const outcome = jobOutcomeOf(job);
  const summary = outcome ? `${title.replace(/[.:]$/, "")}: ${outcome}` : title;
  return view.oneLine(summary, Math.max(view.width / 2, 30));
}

// A red check and a returned review are both `done`, so the state alone would mislead.
export function jobOutcomeOf({ failure, gist, needs_names }: ListedJob): string | undefined {
  if (needs_names) return `needs ${needs_names.join(", ")}`;
  return gist ?? failure?.message;
}

export type TreeRow = ListedJob & { depth: number; usage: UsageTotal; subtree: Subtree | undefined };

/** A subtree's totals count all of it, also the jobs that are not `shown`. */
export function treeRows(shown: JobRow[], all: JobRow[], list: (job: JobRow) => ListedJob): TreeRow[] {
  const subtrees = subtreesOf(all);
  return inTreeOrder(shown).map(({ job, depth }) => ({
    ...list(job),
    depth,
    usage: totalUsage([job]),
    subtree: subtrees.get(job.id),
  }));
}

export function treeTable(jobs: TreeRow[], view: View): string {
  const twigs = twigsFor(jobs.map(({ depth }) => depth));
  const rows = jobs.map((job, index) => [
    view.dim(twigs[index] ?? "") + job.id,
    paintStanding(job, view),
    view.oneLine(job.agent ?? ""),
    job.duration_ms === null ? "" : view.duration(job.duration_ms),
    describeCost(job.usage) ?? "",
    job.subtree && job.subtree.jobs > 1 ? subtreeCell(job.subtree, view) : "",
    summaryOf(job, view),
  ]);
  return view.columns([["JOB", "STATE", "AGENT", "TIME", "COST", "SUBTREE", "WHAT"].map(view.dim), ...rows]);
}

function subtreeCell({ jobs, duration_ms, usage }: Subtree, view: View): string {
  return [`${jobs} jobs`, view.duration(duration_ms), describeCost(usage)].filter(Boolean).join(", ");
}

/** Drawn from the last row up, since a row's lines depend on which siblings are still to come. */
function twigsFor(depths: number[]): string[] {
  const goesOn: boolean[] = [];
  const twigs = depths.toReversed().map((depth) => {
    const stems = Array.from({ length: depth }, (_, index) => {
      if (index < depth - 1) return goesOn[index + 1] ? "│ " : "  ";
      return goesOn[depth] ? "├ " : "└ ";
    });
    goesOn.length = depth;
    goesOn[depth] = true;
    return stems.join("");
  });
  return twigs.reverse();
}
