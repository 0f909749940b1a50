import { isDeepStrictEqual } from "node:util";
import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { short } from "../../base/wording.ts";
import { readProject } from "../../desk/projects/project.ts";
import { writeCheckpoint } from "../../desk/seats/checkpoint.ts";
import { createSeat } from "../../desk/seats/seat.ts";
import { preparationChanges, preparationOf } from "../../desk/tasks/proof.ts";
import { dependantsOf, requireSameLanding, revertTask } from "../../desk/tasks/reverts.ts";
import { listTasks, readTask, type Task, taskName, updateTask } from "../../desk/tasks/task.ts";
import { type OpenProject, openKnownProject } from "../../engine/projects/projects.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Commands } from "../../engine/records/result.ts";
import { requireSite, requireTask } from "../../engine/records/run.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { followBranch } from "../../git/move-branch.ts";
import { branchTip } from "../../git/repository.ts";
import { leaveQueue } from "../landing/land.ts";
import { baseBehind, turnToLeave } from "../landing/queue/order.ts";
import { QueuePlace } from "../landing/queue/place.ts";
import { requireChecks, resolveGate } from "../tasks/policy.ts";
import { buildReversal } from "./reversal.ts";
import { seatToGoOnIn } from "./seat.ts";

type LandWork = Work<Job<"land-revert">>;

/** Joins the queue and builds the revert that would land after those in front. No branch or checkout changes. */
export async function buildRevert(work: Work<Job<"build-revert">>): Promise<Outcome<"build-revert">> {
  const { revert } = work.job;
  const { target } = revert.landed;
  const open = await projectOf(work);
  const place = await QueuePlace.of(work, target);

  for (;;) {
    const task = taskOf(work);
    requireSameLanding(task, revert.landed);

    place.post({});
    const { commit: onto } = await place.awaitTurn(baseBehind);
    const built = await buildReversal(open.project.repository, { ...revert, title: task.title }, onto);
    const dependants = dependantsOf(task.id, listTasks(work.desk, task.project).rows);
    if ("reversal" in built) {
      const { reversal } = built;
      // Asked now too, so that a lack of seats is found while nothing has moved.
      await seatToGoOnIn(work, open, { task, target, reversal });
      const commands = await commandsAt(work, onto);
      place.post({ merge: { onto, commit: reversal.commit } });
      return { result: { ...built, dependants, commands } };
    }

    // The conflict may be with work that never lands.
    place.post({ merge: { onto }, verdict: "red" });
    const turn = await place.awaitTurn((front, tip) => turnToLeave(front, tip, onto));
    if (turn.kind !== "go") continue;

    place.leave();
    return { result: { ...built, dependants } };
  }
}

/** Moves the target to a checked revert, and reopens the task. */
export async function landRevert(work: LandWork): Promise<Outcome<"land-revert">> {
  const { revert, reversal, commands, red } = work.job;
  const { onto, commit } = reversal;

  const { result } = await leaveQueue(work, {
    target: revert.landed.target,
    merged: { onto, commit },
    red,
    async guard() {
      requireSameLanding(taskOf(work), revert.landed);
      if (!isDeepStrictEqual(await commandsAt(work, onto), commands)) throw policyChanged(work);
    },
    async record() {
      await reopenTask(work);
      return { result: { landing: "moved", commit: reversal.revert } };
    },
  });
  return { result };
}

/** Here and not in the flow, so that a cancel cannot leave a reverted task done. The task's record comes last. */
async function reopenTask(work: LandWork): Promise<void> {
  const { desk, run } = work;
  const { reversal, revert } = work.job;
  const { landed, by, reason } = revert;
  const task = taskOf(work);
  if (task.reverts?.some((each) => each.run === run.id)) return;
  requireSameLanding(task, landed);

  const open = await projectOf(work);
  const { repository } = open.project;
  const { seat, tip } = await seatToGoOnIn(work, open, { task, target: landed.target, reversal });
  const { address, branch } = seat;
  createSeat(desk, seat);
  await followBranch(repository, { branch, from: tip, to: reversal.restored });
  if ((await branchTip(repository, branch)) !== reversal.restored) {
    throw new Refusal(
      "branch-changed",
      `The revert has landed, but ${branch} moved before it got the work back.`,
    );
  }
  if (task.assignee && task.assignee !== address) {
    work.notice(`The seat ${task.assignee} is not free, so the task goes on in ${address}, on ${branch}.`);
  }

  writeCheckpoint(desk, address, {
    status: "standby",
    summary: `Reverted on ${landed.target} by ${short(reversal.revert)}${reason ? `: ${reason}` : "."}`,
    next_action: `deskmoot run --task ${taskName(task)}`,
    references: [`task:${taskName(task)}`],
  });
  updateTask(desk, task.project, task.id, (current) => {
    requireSameLanding(current, landed);
    return revertTask(
      current,
      { landed, commit: reversal.revert, at: now(), by, reason, run: run.id },
      address,
    );
  });
}

/** Today's setup and checks for a commit on top of `onto`. */
async function commandsAt(work: Work, onto: string): Promise<Commands> {
  const policy = await resolveGate(await projectOf(work), taskOf(work).run ?? {}, { commit: onto }, work.env);
  requireChecks(policy);

  // A check can be given another setup, but takes its copies and its folder from the run.
  const { setup } = policy.site;
  const planned = preparationOf({ ...requireSite(work.run), setup });
  if (preparationChanges(planned, preparationOf(policy.site)).length > 0) throw policyChanged(work);
  return { checks: policy.checks, setup };
}

function policyChanged({ run }: Work): Refusal {
  return new Refusal("policy-changed", `The checks or their setup changed after run ${run.id} began.`, {
    hint: `deskmoot task revert ${taskName(requireTask(run))}`,
  });
}

function taskOf({ desk, run }: Work): Task {
  const { project, id } = requireTask(run);
  return readTask(desk, project, id);
}

function projectOf({ desk, run, env }: Work): Promise<OpenProject> {
  const { repository } = requireSite(run);
  return openKnownProject(desk, { ...readProject(desk, requireTask(run).project), repository }, env);
}
