import { Refusal } from "../../base/refusal.ts";
import { isOver, readJob, readJobs } from "../../engine/records/job.ts";
import { isJobOf, jobsOf } from "../../engine/records/job-schema.ts";
import { type Run, readRun, updateRun, withRunLock } from "../../engine/records/run.ts";
import { steerRun } from "../../engine/runs/steering.ts";
import type { Work } from "../../engine/work.ts";
import type { Store } from "../../store/store.ts";
import { withoutLosers } from "./flow/candidates.ts";
import { taskRunOptionsOf } from "./flow/run-options.ts";
import { hasHeard, type Words, wordsTo } from "./flow/steering.ts";

/** A run that only lands has no driver, and a delegation tree's work does not always go back to one. */
export function takesSteering(run: Run): boolean {
  return run.flow === "deliver" && taskRunOptionsOf(run)?.begin !== "land";
}

/** What people have said to the run and no driver has finished a turn on. */
export function unheardWords(desk: Store, run: Run): Words[] {
  const words = wordsTo(run, taskRunOptionsOf(run)?.history.unheard);
  if (words.length === 0) return [];

  const turns = jobsOf("implement", withoutLosers(readJobs(desk, run.id)));
  return words.filter((each) => !turns.some((job) => job.state === "done" && hasHeard(job, each)));
}

/** Under the lock that `closeToSteering` takes, so words either stop a landing or are refused. */
export function passOn(desk: Store, runId: string, { text, ...more }: Omit<Words, "id">): string {
  return withRunLock(desk, runId, () => {
    if (isLanding(desk, readRun(desk, runId))) {
      throw new Refusal(
        "landing",
        `Run ${runId} is landing its work already, so no driver would hear that.`,
        {
          hint: 'Start further work as a new task: deskmoot run "<goal>"',
        },
      );
    }
    return steerRun(desk, runId, text, more).id;
  });
}

function isLanding(desk: Store, { closed_by }: Run): boolean {
  const job = closed_by === undefined ? undefined : readJob(desk, closed_by);
  if (!job) return false;
  if (!isOver(job)) return true;

  const result = isJobOf("land", job) || isJobOf("merge-pull", job) ? job.result : undefined;
  return result !== undefined && "landing" in result && result.landing === "moved";
}

/** Whether the run's driver has yet to hear something. A run that only lands was put to the gate for that. */
export function owesHearing({ desk, run }: Pick<Work, "desk" | "run">): boolean {
  return taskRunOptionsOf(run)?.begin !== "land" && unheardWords(desk, readRun(desk, run.id)).length > 0;
}

/** For a job that is about to land the work. False if words came first; otherwise none are taken while it lasts. */
export function closeToSteering(work: Pick<Work, "desk" | "run" | "job">): boolean {
  const { desk, run, job } = work;
  return withRunLock(desk, run.id, () => {
    if (owesHearing(work)) return false;
    if (takesSteering(run)) updateRun(desk, run.id, (current) => ({ ...current, closed_by: job.id }));
    return true;
  });
}
