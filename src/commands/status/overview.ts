import { listProjects } from "../../desk/project.ts";
import { listTasks, type TaskRow } from "../../desk/task.ts";
import { rootState } from "../../jobs/control.ts";
import { type JobRow, listJobs } from "../../jobs/job.ts";
import { listRoots } from "../../jobs/root.ts";
import type { Store } from "../../store/store.ts";
import { CONCERN_KINDS, type Concern, concernsOf, type Run, subjectOf } from "./attention.ts";
import { configurationFaults, type Fault, faultPlace } from "./unreadable.ts";

export interface RunUnderWay {
  run: string;
  subject: string;
  title: string;
  /** Another machine owns it, so this one cannot tell whether it lives. */
  elsewhere: boolean;
  started_at: string;
  jobs: { id: string; name: string; agent: string | null }[];
}

/** The state of a Desk as plain data. */
export interface Overview {
  desk: string;
  attention: Concern[];
  running: RunUnderWay[];
  counts: { projects: number; runs: number; tasks: Partial<Record<TaskRow["status"] | "discarded", number>> };
}

export function readOverview(desk: Store): Overview {
  const projects = listProjects(desk);
  const tasks = listTasks(desk);
  const roots = listRoots(desk);
  const runs = roots.rows.map((root): Run => ({ root, state: rootState(desk, root) }));
  const underWay = runs
    .filter(({ state }) => state === "running" || state === "elsewhere")
    .map((run) => ({ run, jobs: listJobs(desk, run.root.id) }));

  const listings = [projects, tasks, roots, ...underWay.map(({ jobs }) => jobs)];
  const faults = [...configurationFaults(desk), ...listings.flatMap((listing) => listing.faults)];
  const attention = [...concernsOf(runs, tasks.rows), ...faults.map((fault) => unreadable(desk, fault))];

  return {
    desk: desk.root,
    attention: attention.sort((a, b) => CONCERN_KINDS.indexOf(a.kind) - CONCERN_KINDS.indexOf(b.kind)),
    running: underWay.map(({ run, jobs }) => toRunUnderWay(run, jobs.rows)),
    counts: { projects: projects.rows.length, runs: runs.length, tasks: countTasks(tasks.rows) },
  };
}

function unreadable(desk: Store, fault: Fault): Concern {
  const subject = faultPlace(desk, fault);
  return {
    kind: "unreadable",
    subject,
    title: null,
    run: null,
    reason: fault.message,
    next: "deskmoot doctor",
  };
}

function toRunUnderWay({ root, state }: Run, jobs: JobRow[]): RunUnderWay {
  return {
    run: root.id,
    subject: subjectOf(root),
    title: root.title,
    elsewhere: state === "elsewhere",
    started_at: root.created_at,
    jobs: jobs
      .filter((job) => job.state === "running")
      .map(({ id, name, agent }) => ({ id, name, agent: agent ?? null })),
  };
}

function countTasks(tasks: TaskRow[]): Overview["counts"]["tasks"] {
  const counts: Overview["counts"]["tasks"] = {};
  for (const task of tasks) {
    const group = task.discarded ? "discarded" : task.status;
    counts[group] = (counts[group] ?? 0) + 1;
  }
  return counts;
}
