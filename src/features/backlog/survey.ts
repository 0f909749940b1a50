import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { projectFolder, readProject } from "../../desk/projects/project.ts";
import { listTasks } from "../../desk/tasks/task.ts";
import { type OpenProject, openKnownProject } from "../../engine/projects/projects.ts";
import { isOver, jobId, listJobs } from "../../engine/records/job.ts";
import { jobsOf } from "../../engine/records/job-schema.ts";
import { endRun, type Run, readRun, updateRun } from "../../engine/records/run.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import type { Store } from "../../store/store.ts";
import { Admission } from "./admission.ts";
import { endOf, isOverBound } from "./flow/backlog.ts";
import { BACKLOG_FLOW, backlogOptions, HELD, runFields } from "./flow/options.ts";
import { type EntryState, furtherEntries } from "./selection.ts";

const POLL_MS = 250;
/** A merge, an agent that leaves, or an edit in place does not touch the folder of tasks. */
const POLLS_PER_SCAN = 20;

/** The backlog's project, with its policy as it is now. */
export async function openBacklogProject(
  desk: Store,
  run: Run,
  env: NodeJS.ProcessEnv,
): Promise<OpenProject> {
  const open = await openKnownProject(desk, readProject(desk, run.project ?? ""), env);
  return { ...open, repository: { ...open.repository, checkout: backlogOptions(run).checkout } };
}

/** Enters the tasks that a backlog can take on, and says how many. The caller holds the run's lock. */
export async function enterTasks(desk: Store, id: string, admission: Admission): Promise<number> {
  const run = readRun(desk, id);
  const { entries } = backlogOptions(run);
  // Jobs first: one that is over has done all that it will to its task.
  const jobs = new Map(listJobs(desk, id).rows.map((job) => [job.id, job]));
  const tasks = listTasks(desk, run.project).rows;
  const latest = new Map(entries.map(({ task, key }) => [task, jobs.get(jobId(id, key))]));

  const freed = new Set<string>();
  for (const task of tasks) {
    const wasHeld = latest.get(task.id)?.failure?.kind === HELD;
    if (wasHeld && (await admission.isFree(task))) freed.add(task.id);
  }

  const further = furtherEntries(tasks, entries, ({ key, task }): EntryState => {
    const job = jobs.get(jobId(id, key));
    if (!job || !isOver(job)) return "open";
    return job.state === "blocked" || freed.has(task) ? "again" : "over";
  });
  if (further.length === 0) return 0;

  const all = [...entries, ...further];
  updateRun(desk, id, (current) => ({ ...current, options: { ...current.options, entries: all } }));
  return further.length;
}

/** The action of a watch: it ends once there is more to do. */
export async function awaitTasks({ context, desk, run, env, signal }: Work): Promise<Outcome<"survey">> {
  const options = backlogOptions(run);
  const open = await openBacklogProject(desk, run, env);
  const admission = new Admission(context, desk, open, options);
  const folder = desk.path(projectFolder(open.project.project), "tasks");
  const stamp = (): number | undefined => statSync(folder, { throwIfNoEntry: false })?.mtimeMs;

  try {
    for (;;) {
      const seen = stamp();
      const entered = await enterTasks(desk, run.id, admission);
      if (entered > 0 || !options.watch || listJobs(desk, run.id).rows.some(isOverBound)) {
        return { result: { summary: `${entered} entered` } };
      }

      let polls = 0;
      do await sleep(POLL_MS, undefined, { signal });
      while (stamp() === seen && ++polls < POLLS_PER_SCAN);
    }
  } finally {
    if (signal.aborted) endIfIdle(desk, run.id);
  }
}

/** Ctrl-C is how a watch ends. With no task under way, it leaves nothing to resume. */
function endIfIdle(desk: Store, id: string): void {
  const deliveries = jobsOf("deliver", listJobs(desk, id).rows);
  const { entries } = backlogOptions(readRun(desk, id));
  if (deliveries.length === entries.length && deliveries.every(isOver)) endRun(desk, id, endOf(deliveries));
}

/** For a caller that waits for the run to end. Any other run comes back as it is. */
export function withoutWatch(desk: Store, run: Run): Run {
  if (run.flow !== BACKLOG_FLOW || run.options.watch !== true) return run;
  const finite = runFields({ ...backlogOptions(run), watch: false });
  return updateRun(desk, run.id, (current) => ({ ...current, ...finite }));
}
