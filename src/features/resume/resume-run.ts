import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { short } from "../../base/wording.ts";
import { openRevert } from "../../desk/tasks/reverts.ts";
import { taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { requireItsQueue } from "../../engine/fleet.ts";
import { requireFilledIn } from "../../engine/given-text.ts";
import { isRunByParent, readJobs } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import {
  belongsElsewhere,
  isForeign,
  listRuns,
  type Run,
  readRun,
  runLockFile,
  updateRun,
  type Verb,
} from "../../engine/records/run.ts";
import { loadReports, type RunReport } from "../../engine/report.ts";
import { driveRun, inheritedLock } from "../../engine/runner/drive-run.ts";
import { answerRun, cancelRun, reopenRun, runState } from "../../engine/runs/control.ts";
import { withMaxCost } from "../../engine/runs/cost-bound.ts";
import { sendOwedEvents } from "../../engine/runs/notify.ts";
import { isHalted, lockIfIdle } from "../../engine/runs/state.ts";
import { followMovedRepository } from "../../engine/runs/take-over.ts";
import { requireAsSeen } from "../../engine/seen.ts";
import { requireNoLiveAgent } from "../../engine/workspaces/occupancy.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { type Lock, tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { BacklogRow } from "../backlog/report.ts";
import { withoutWatch } from "../backlog/survey.ts";
import { isGivenUp, isPausedTree, verbForTree } from "../delegation/tree-pause.ts";
import { taskOfRun } from "../history/run-standing.ts";
import { withdrawMerge } from "../run/withdraw-merge.ts";
import { taskRunOptionsOf } from "../tasks/flow/run-options.ts";
import { refusalIfReplaced } from "./find-run.ts";

export interface ResumeRequest {
  verb: Verb | undefined;
  text: string | undefined;
  maxCost?: number;
  detach: boolean;
}

export async function resumeNamedRun(
  context: Context,
  desk: Store,
  found: Run,
  request: ResumeRequest,
): Promise<RunReport> {
  requireFilledIn(request.text);
  if (found.outside) {
    throw new Refusal(
      "outside",
      `${found.id} records work that is done outside Deskmoot, so it cannot be run.`,
      { hint: `deskmoot job show ${found.id}` },
    );
  }
  requireSameStop(context, found);
  if (request.verb === "abort" && !isPausedTree(found)) return abort(context, desk, found);

  if (!found.end || isHalted(found)) requireItsQueue(context, found);

  const lock = inheritedLock(context, found.id) ?? (await lockIdle(desk, found));
  try {
    const run = await followMovedRepository(desk, readRun(desk, found.id), context);
    // Again under the lock, since the run may have gone on to another question in between.
    requireSameStop(context, run);
    const isDetached = context.env.DESKMOOT_DETACHED === run.id;
    const open = isDetached ? run : await reopened(context, desk, run, request);
    const bounded =
      request.maxCost === undefined || open.end ? open : withMaxCost(desk, open.id, request.maxCost);
    return await driveRun(context, desk, { run: bounded, lock }, request);
  } finally {
    lock.release();
  }
}

function requireSameStop({ seen }: Context, { id, end, ended_at }: Run): void {
  requireAsSeen(seen, "question", end && ended_at, `Run ${id}`);
}

async function abort(context: Context, desk: Store, run: Run): Promise<RunReport> {
  const { id, end, project, task } = run;
  if (!end || isHalted(run)) {
    await cancelRun(desk, id, "A person aborted it.");
    const mark = { at: now(), task_status: taskOfRun(desk, run)?.status };
    const aborted = updateRun(desk, id, (current) =>
      current.end?.outcome === "failed" ? { ...current, end: { ...current.end, aborted: mark } } : current,
    );
    await withdrawMerge(context, desk, id);
    context.fleet?.sweep(desk);
    await sendOwedEvents(context, desk);
    return (await loadReports(context.registry))(desk, aborted);
  }
  throw new Refusal("finished", `Run ${id} has ended as ${end.outcome}, so there is nothing to abort.`, {
    hint: end.outcome === "ready" ? `deskmoot task discard ${project}/${task}` : `deskmoot job show ${id}`,
  });
}

async function lockIdle(desk: Store, run: Run): Promise<Lock> {
  if (runState(desk, run) === "elsewhere") throw belongsElsewhere(run);

  const lock = await lockIfIdle(desk, run);
  if (lock) return lock;
  throw new Refusal("running", `Run ${run.id} is under way.`, { hint: `deskmoot job show ${run.id}` });
}

async function reopened(
  context: Context,
  desk: Store,
  run: Run,
  { verb, text }: ResumeRequest,
): Promise<Run> {
  const { end, id } = run;
  if (isPausedTree(run)) {
    return answerRun(desk, id, { verb: verbForTree(run, verb, text), text });
  }

  const canReopen = end !== undefined && isHalted(run);

  const jobs = canReopen ? readJobs(desk, id).filter(({ superseded }) => !superseded) : [];
  // Whoever asks to retry what failed has not thereby approved what waits.
  const approve =
    verb !== "retry" && end?.outcome === "paused" && jobs.some(({ state }) => state === "paused");

  if (text !== undefined && !(end?.question || approve || jobs.some(isFailedAgent))) {
    throw new Refusal("no-question", `Run ${id} has no question or failed agent for that text to go to.`, {
      hint: run.task
        ? `deskmoot run --task ${run.project}/${run.task} "<feedback>"`
        : `deskmoot resume ${id}`,
    });
  }
  if (end?.outcome === "merged") requireUnreverted(desk, run);
  if (!canReopen) return run;

  const refusal = refusalIfReplaced(desk, run);
  if (refusal) throw refusal;
  if (end.needs_answer && text === undefined && verb !== "continue") {
    throw new Refusal("needs-answer", `Run ${id} waits for an answer. ${end.reason}`, {
      hint: end.hint ?? `deskmoot resume ${id} answer "<your answer>"`,
    });
  }
  const delivering = taskRunOptionsOf(run);
  if (delivering) await requireNoLiveAgent(context, desk, delivering, `deskmoot resume ${id}`);
  return reopenRun(desk, run, text, { approve, verb });
}

/** The run's report would say that the work is on the target. */
function requireUnreverted(desk: Store, run: Run): void {
  const task = taskOfRun(desk, run);
  const revert = task && openRevert(task);
  if (!revert) return;

  const name = taskName(task);
  throw new Refusal(
    "finished",
    `Run ${run.id} landed ${name}, but ${short(revert.commit)} has since reverted that.`,
    {
      hint: `deskmoot run --task ${name}`,
    },
  );
}

export function isFailedAgent({ agent, state }: Job): boolean {
  return agent !== undefined && (state === "failed" || state === "cancelled");
}

/** A backlog shows as its tasks, as it does for `run`. */
export type ResumedReport = RunReport | BacklogRow;

/** Takes up every run of this machine that has lost its runner, side by side. */
export async function resumeInterrupted(
  context: Context,
  desk: Store,
  detach: boolean,
): Promise<ResumedReport[]> {
  const { rows, faults } = listRuns(desk);
  warnOfFaults(context, faults);

  const isDue = (run: Run): boolean => isPausedTree(run) && isGivenUp(run);
  const unattended = rows.filter((run) =>
    isPausedTree(run)
      ? !isForeign(desk, run) && isDue(readRun(desk, run.id))
      : runState(desk, run) === "interrupted" && !isRunByParent(desk, run),
  );
  for (const { id } of unattended) requireItsQueue(context, readRun(desk, id));

  const reports = await Promise.all(
    unattended.map(async ({ id }) => {
      const lock = tryLock(runLockFile(desk, id));
      if (!lock) return [];

      const found = await followMovedRepository(desk, readRun(desk, id), context);
      if (found.end && !isDue(found)) {
        lock.release();
        return [];
      }
      const run = isDue(found) ? answerRun(desk, id, { verb: "abort" }) : withoutWatch(desk, found);
      return driveRun(context, desk, { run, lock }, { detach });
    }),
  );
  return reports.flat().flatMap((report): ResumedReport[] => report.tasks ?? [report]);
}
