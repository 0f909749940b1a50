import { Refusal } from "../../base/refusal.ts";
import { readTask, type Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { readOptions } from "../../engine/flow.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { BranchPlace } from "../../engine/records/job-schema.ts";
import type { Run } from "../../engine/records/run.ts";
import { beginRun, type HeldRun } from "../../engine/runner/drive-run.ts";
import { runChild } from "../../engine/runner/run-child.ts";
import { taskMovedOn } from "../../engine/runs/state.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { requireTip } from "../../engine/workspaces/delivery.ts";
import { inVacantWorktree, requireNoLiveAgent } from "../../engine/workspaces/occupancy.ts";
import { moveBranch, pointBranch } from "../../git/move-branch.ts";
import { fetchBranch } from "../../git/remote.ts";
import { branchTip, isAncestor } from "../../git/repository.ts";
import { announceChoice } from "../../integrations/jev/agent-choice.ts";
import { withLock } from "../../store/lock.ts";
import { planTaskRun } from "../run/plan-run.ts";
import { TaskRunOptionsSchema } from "../tasks/flow/run-options.ts";
import { Admission } from "./admission.ts";
import { backlogOptions, HELD } from "./flow/options.ts";
import { openBacklogProject } from "./survey.ts";

/** The action of a backlog's job: it sees one task's own run through. */
export async function deliverTask(work: Work): Promise<Outcome<"deliver">> {
  const { outcome, target, landed, reason, hint } = await runChild(work, {
    begin: (context, identity) => beginTask(work, context, identity),
    mayGoOn: (run) => mayGoOn(work, run),
  });

  if (outcome === "merged") return { result: { summary: `landed on ${target}`, commit: landed } };
  if (outcome === "ready") return { result: { summary: reason ?? "ready to land" } };
  throw new Refusal(`task-${outcome}`, reason ?? outcome, { hint });
}

async function mayGoOn({ context, desk }: Work, run: Run): Promise<boolean> {
  if (taskMovedOn(desk, run)) return false;
  await requireNoLiveAgent(
    context,
    desk,
    readOptions(run, TaskRunOptionsSchema),
    `deskmoot resume ${run.id}`,
  );
  return true;
}

async function beginTask(
  work: Work,
  context: Context,
  identity: { id: string; parent: string },
): Promise<HeldRun> {
  const { desk, run, job, env, signal } = work;

  const options = backlogOptions(run);
  const { remote, integration, base, flags } = options;
  const open = await openBacklogProject(desk, run, env);
  const { project, repository } = open.project;
  const admission = new Admission(context, desk, open, options);

  const admit = async (task: Task): Promise<HeldRun> => {
    const target = admission.targetOf(task);
    if (remote) await fetchBranch(repository, { remote, branch: target }, { env, signal });
    const hold = await admission.holdOn(task);
    if (hold) throw new Refusal(HELD, hold.reason, { hint: hold.hint });

    if (integration && !(await branchTip(repository, integration))) {
      await pointBranch(repository, integration, await requireTip(repository, base));
    }
    const request = {
      runId: identity.id,
      open,
      task,
      flags: { ...flags, target },
      merge: options.merge || integration !== undefined,
      workflow: run.workflow,
      advised: true,
    };
    const { spec } = await planTaskRun(desk, request, context);
    announceChoice(context, `Driver of ${task.id}`, spec.options.choice);

    return inVacantWorktree(context, desk, request, spec.options, async () => {
      await catchUp(open, spec.options.place);
      signal.throwIfAborted();
      // The backlog's own trial stands for all its tasks.
      const place = { ...spec.options.place, setup_may_fail: wentOnRegardless(run) || undefined };
      const fromScratch = { ...spec.options, begin: "implement", tries_base: undefined, place };
      return beginRun(context, desk, { ...spec, ...identity, options: fromScratch });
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
async function catchUp(open: OpenProject, { branch, start }: BranchPlace): Promise<void> {
  const { project, repository } = open.project;
  const tip = await branchTip(repository, branch);
  if (!tip || !(await isAncestor(repository, tip, start))) return;

  const moved = await moveBranch(repository, { branch, from: tip, to: start, guard: () => {} });
  if (moved.outcome === "moved") return;
  const message = moved.outcome === "blocked" ? moved.reason : `${branch} has just changed.`;
  throw new Refusal("branch-in-use", message, {
    hint: `Put any edits on that branch aside, then: deskmoot run --ready --repo ${project}`,
  });
}
