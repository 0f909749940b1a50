import { Script, type Step, unlessSuspended } from "../../../engine/flow.ts";
import { type JobRow, jobId } from "../../../engine/records/job.ts";
import { type Job, type JobSpec, jobsOf } from "../../../engine/records/job-schema.ts";
import type { End, Run } from "../../../engine/records/run.ts";
import { isActive } from "../../../engine/runner/run-plan.ts";
import { COST_REACHED } from "../../../engine/runs/cost-bound.ts";
import { tryUntilRunnable } from "../../run/flow/trial.ts";
import { type BacklogEntry, backlogOptions, HELD } from "./options.ts";

/** Gives each entry a job. While it watches, one further job waits for more tasks and enters them. */
export function backlog(run: Run, jobs: ReadonlyMap<string, Job>): Step[] {
  const { entries, watch, trial } = backlogOptions(run);
  // One trial of the base serves all tasks, and gives no steps once they may begin.
  const before = trial && unlessSuspended(() => void tryUntilRunnable(new Script(run, jobs), trial));
  if (before) return before;

  const all = [...jobs.values()];

  const missing = entries.filter(({ key }) => !jobs.has(jobId(run.id, key)));
  const specs = missing.map((entry) => deliveryOf(run, entry));
  const surveys = jobsOf("survey", all);
  if (watch && surveys.every(({ state }) => state === "done") && !all.some(isOverBound)) {
    specs.push({ key: `survey-${surveys.length + 1}`, name: "watch", action: "survey", priority: 1 });
  }

  if (specs.length > 0) return specs.map((add) => ({ add }));
  return all.some(isActive) ? [] : [{ end: endOf(all) }];
}

function deliveryOf(run: Run, { key, task, needs }: BacklogEntry): JobSpec {
  return { key, name: task, action: "deliver", needs: needs.map((need) => jobId(run.id, need)) };
}

export function isOverBound({ failure }: JobRow): boolean {
  return failure?.kind === COST_REACHED;
}

/** A task that stopped has a run of its own to answer for it, so only what cut the backlog short fails it. */
export function endOf(jobs: JobRow[]): End {
  const cause = jobs.findLast(isOverBound) ?? jobsOf("survey", jobs).find(({ state }) => state === "failed");
  if (cause?.failure) return { outcome: "failed", reason: cause.failure.message, hint: cause.failure.hint };

  const latest = new Map(jobsOf("deliver", jobs).map((job) => [job.name, job]));
  const tasks = [...latest.values()];
  const passed = tasks.filter(({ state }) => state === "done").length;
  const stopped = tasks.filter(({ failure }) => failure && failure.kind !== HELD).length;
  const waiting = tasks.length - passed - stopped;
  return { outcome: "done", reason: `${passed} passed, ${stopped} stopped, ${waiting} waiting.` };
}
