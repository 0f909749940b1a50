import { hasLiveProcess, rootState } from "../../jobs/control.ts";
import type { JobRow } from "../../jobs/job.ts";
import type { JobState } from "../../jobs/job-schema.ts";
import type { RootRow } from "../../jobs/root.ts";
import type { Store } from "../../store/store.ts";
import { gistOf } from "../runs/progress.ts";
import type { View } from "../view/view.ts";

/**
 * What is true now of a job. A record stays `running` when its runner is killed: the job is then
 * `unattended` while its process lives on, and `interrupted` after that.
 */
export type Standing = JobState | "unattended" | "interrupted";

type Nullable<Key extends keyof JobRow> = { [Field in Key]: NonNullable<JobRow[Field]> | null };

export type ListedJob = Pick<JobRow, "id" | "name" | "action" | "state" | "root" | "needs" | "created_at"> &
  Nullable<"agent" | "workflow" | "parent" | "result" | "project" | "task" | "failure"> &
  Nullable<"ended_at"> & { standing: Standing };

export function standingOf(desk: Store, job: JobRow, root: RootRow | undefined): Standing {
  if (job.state !== "running" || !root) return job.state;

  const state = rootState(desk, root);
  if (state === "running" || state === "elsewhere") return "running";
  return hasLiveProcess(desk, job.id) ? "unattended" : "interrupted";
}

export function toListedJob(desk: Store, job: JobRow, root: RootRow | undefined): ListedJob {
  return {
    id: job.id,
    name: job.name,
    action: job.action,
    agent: job.agent ?? null,
    state: job.state,
    standing: standingOf(desk, job, root),
    workflow: job.workflow ?? null,
    parent: job.parent ?? null,
    root: job.root,
    needs: job.needs,
    project: job.project ?? null,
    task: job.task ?? null,
    created_at: job.created_at,
    ended_at: job.ended_at ?? null,
    result: job.result ?? null,
    failure: job.failure ?? null,
  };
}

export function paintState(state: string, view: View): string {
  if (["done", "merged"].includes(state)) return view.green(state);
  if (["failed", "blocked"].includes(state)) return view.red(state);
  if (["paused", "interrupted", "unattended"].includes(state)) return view.yellow(state);
  return state === "running" ? view.cyan(state) : state;
}

export function jobTable(jobs: ListedJob[], view: View): string {
  const rows = jobs.map((job) => [
    job.id,
    paintState(job.standing, view),
    job.agent ?? "",
    timeTaken(job, view),
    view.oneLine([job.name, outcomeOf(job)].filter(Boolean).join(": "), Math.max(view.width / 2, 30)),
  ]);
  return view.columns(rows);
}

function timeTaken(job: ListedJob, view: View): string {
  if (job.ended_at) return view.duration(Date.parse(job.ended_at) - Date.parse(job.created_at));
  return job.standing === "running" ? view.duration(Date.now() - Date.parse(job.created_at)) : "";
}

// A red check and a returned review are both `done`, so the state alone would mislead.
function outcomeOf({ state, action, failure, result }: ListedJob): string | undefined {
  return result ? gistOf({ state, action, result }) : failure?.message;
}
