import { Refusal } from "../../base/refusal.ts";
import { readTask, type Task } from "../../desk/tasks/task.ts";
import { COST_REACHED, requireCostLeft } from "../../engine/agent-jobs/cost-bound.ts";
import type { Conductor, HeldRun } from "../../engine/conductor.ts";
import type { Context } from "../../engine/context.ts";
import { CANCELLED_WITH_BACKLOG, cancelChildRun, reopenRun } from "../../engine/control.ts";
import type { Failure } from "../../engine/records/attempt.ts";
import { childRunId, findChildRun } from "../../engine/records/child-run.ts";
import { readJob, readJobs } from "../../engine/records/job.ts";
import type { BranchPlace } from "../../engine/records/place.ts";
import { type Run, readRun, runLockFile } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import { inVacantWorktree, requireNoLiveAgent } from "../../engine/runs/vacancy.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { requireTip } from "../../engine/workspaces/delivery.ts";
import { moveBranch, pointBranch } from "../../git/move-branch.ts";
import { fetchBranch } from "../../git/remote.ts";
import { branchTip, isAncestor } from "../../git/repository.ts";
import { acquireLock, withLock } from "../../store/lock.ts";
import { deliveryOptionsOf } from "../delegation/delivery-options.ts";
import { supersession } from "../resume/find-run.ts";
import { announceChoice } from "../run/announce.ts";
import { planDelivery } from "../run/plan.ts";
import { Admission } from "./admission.ts";
import { backlogOptions, HELD } from "./options.ts";
import { openBacklogProject } from "./survey.ts";
import { taskContext } from "./task-context.ts";

/** The action of a backlog's job: it sees one task's own run through. */
export async function deliverTask(work: Work, outer: Context, conductor: Conductor): Promise<Outcome> {
  const { desk, job, signal } = work;
  const context = taskContext(outer, job.name, signal);

  const held = findChildRun(desk, job.id)
    ? await takeUpChild(work)
    : await beginChild(work, context, conductor);
  const report = await conductor.conduct(context, desk, held);

  // A cancel that came while the child was being made has not reached it.
  if (readJob(desk, job.id).state === "cancelled") await cancelChildRun(desk, job.id);
  if (!readRun(desk, held.run.id).end) signal.throwIfAborted();
  return outcomeOf(work, report);
}

async function beginChild(work: Work, context: Context, { beginRun }: Conductor): Promise<HeldRun> {
  const { desk, run, job, env, signal } = work;
  requireCostLeft(work);

  const options = backlogOptions(run);
  const { remote, integration, base, flags } = options;
  const open = await openBacklogProject(desk, run, env);
  const { project, repository } = open.project;
  const admission = new Admission(desk, open, options);

  const admit = async (task: Task): Promise<HeldRun> => {
    const target = admission.targetOf(task);
    if (remote) await fetchBranch(repository, { remote, branch: target }, { env, signal });
    const hold = await admission.holdOn(task);
    if (hold) throw new Refusal(HELD, hold.reason, { hint: hold.hint });

    if (integration && !(await branchTip(repository, integration))) {
      await pointBranch(repository, integration, await requireTip(repository, base));
    }
    const request = {
      root: childRunId(job.id),
      open,
      task,
      flags: { ...flags, target },
      merge: options.merge || integration !== undefined,
      workflow: run.workflow,
      advised: true,
    };
    const { spec } = await planDelivery(desk, request, env);
    announceChoice(context, `Driver of ${task.id}`, spec.options.choice);

    return inVacantWorktree(desk, request, spec.options, async () => {
      await catchUp(repository, spec.options.place);
      signal.throwIfAborted();
      // The backlog's own trial stands for all its tasks.
      const place = { ...spec.options.place, setup_may_fail: wentOnRegardless(run) || undefined };
      const fromScratch = { ...spec.options, begin: "implement", tries_base: undefined, place };
      return beginRun(context, desk, { ...spec, parent: job.id, options: fromScratch });
    });
  };

  // The task is read and claimed in one step, so that whoever asks next finds it taken.
  const lock = desk.local("locks", "backlogs", `${project}.admission.lock`);
  return withLock(lock, () => admit(readTask(desk, project, job.name)), signal);
}

function wentOnRegardless({ answers = [] }: Run): boolean {
  return answers.some(({ verb }) => verb === "continue");
}

/** A seat that was made before the task's dependencies landed has a branch without their code. */
async function catchUp(repository: string, { branch, start }: BranchPlace): Promise<void> {
  const tip = await branchTip(repository, branch);
  if (!tip || !(await isAncestor(repository, tip, start))) return;

  const moved = await moveBranch(repository, { branch, from: tip, to: start, guard: () => {} });
  if (moved.outcome === "moved") return;
  const message = moved.outcome === "blocked" ? moved.reason : `${branch} has just changed.`;
  throw new Refusal("branch-in-use", message, {
    hint: "Put any edits on that branch aside, then: deskmoot run --ready",
  });
}

/** Waits if a person has resumed the child by itself. */
async function takeUpChild(work: Work): Promise<HeldRun> {
  const { desk, job, signal } = work;
  const id = childRunId(job.id);
  const lock = await acquireLock(runLockFile(desk, id), signal);

  try {
    const run = readRun(desk, id);
    if (!wasStoppedByBacklog(work, run) || supersession(desk, run)) return { run, lock };

    const delivering = deliveryOptionsOf(run);
    if (delivering) await requireNoLiveAgent(desk, delivering, `deskmoot resume ${id}`);
    return { run: reopenRun(desk, run, undefined, { approve: false }), lock };
  } catch (error) {
    lock.release();
    throw error;
  }
}

/** Resuming a backlog undoes its own cancel or bound. It does not ask for a failed task to be retried. */
function wasStoppedByBacklog(work: Work, { id, end }: Run): boolean {
  if (!work.job.reopened || end?.outcome !== "failed" || end.question) return false;
  return end.reason === CANCELLED_WITH_BACKLOG || costFailure(work, id) !== undefined;
}

function costFailure({ desk }: Work, child: string): Failure | undefined {
  return readJobs(desk, child).find(({ failure }) => failure?.kind === COST_REACHED)?.failure;
}

function outcomeOf(work: Work, { root, outcome, target, landed, reason, hint }: RunReport): Outcome {
  if (outcome === "merged") return { result: { summary: `landed on ${target}`, commit: landed } };
  if (outcome === "ready") return { result: { summary: reason ?? "ready to land" } };

  const overBound = outcome === "failed" ? costFailure(work, root) : undefined;
  throw new Refusal(overBound?.kind ?? `task-${outcome}`, overBound?.message ?? reason ?? outcome, { hint });
}
