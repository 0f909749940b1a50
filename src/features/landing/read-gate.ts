import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { short } from "../../base/wording.ts";
import { protectedAmong } from "../../desk/gate/changed-paths.ts";
import { obstacles, standing } from "../../desk/gate/gate.ts";
import type { Obstacle } from "../../desk/gate/obstacle.ts";
import type { PullEvidence } from "../../desk/gate/pull-gate.ts";
import { describePolicyChange, policyChanges, readPolicyAt } from "../../desk/projects/policy-file.ts";
import { readProject } from "../../desk/projects/project.ts";
import { POLICY_FILE } from "../../desk/projects/shared-policy.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { requireHolder } from "../../desk/tasks/changes.ts";
import { preparationChanges, preparationOf } from "../../desk/tasks/proof.ts";
import { readReviews } from "../../desk/tasks/reviews.ts";
import { findAssignee, isFinished, readTask, type Task, taskName } from "../../desk/tasks/task.ts";
import { RevertedCode } from "../../engine/projects/landed-code.ts";
import { type OpenProject, openKnownProject } from "../../engine/projects/projects.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Commands, Delivery } from "../../engine/records/result.ts";
import { type Run, requireSite, requireTask } from "../../engine/records/run.ts";
import { preparationIn } from "../../engine/runner/run-plan.ts";
import { lastRunOf } from "../../engine/runs/state.ts";
import type { Work } from "../../engine/work.ts";
import { readActivity } from "../../engine/workspaces/activity.ts";
import { branchTip } from "../../git/repository.ts";
import { profileObstacle } from "../../integrations/atdd-bun/workflow-profile.ts";
import type { Store } from "../../store/store.ts";
import { taskRunOptionsOf } from "../tasks/flow/run-options.ts";
import {
  type Measurement,
  measureTask,
  type ResolvedPolicy,
  requireChecks,
  resolveGate,
} from "../tasks/policy.ts";
import { unheardWords } from "../tasks/steering.ts";
import { targetOf } from "../tasks/task-branch.ts";
import type { Landing } from "./actions.ts";

/** All that a caller may tell the gate. The policy, the branch and the evidence it reads for itself. */
interface GateQuestion {
  task: Pick<Task, "project" | "id">;
  /** What a run that is being planned will write on the task. */
  planned: Partial<Pick<Task, "run" | "accepted" | "discarded">>;
  /** The run that would land it. */
  asker: Run | null;
  /** What GitHub says. With null, what a pull request lacks is not among the obstacles. */
  pull: PullEvidence | null;
  /** What the asker's merge was checked with, which may be newer than what its branch was. */
  landing?: Landing;
}

interface GateReading {
  target: string;
  branch?: string;
  /** Absent while the task has no branch. */
  delivery?: Delivery;
  missing: Obstacle[];
}

/** The gate's one reader. It puts the branch as it is to today's policy, and changes nothing. */
export async function readGate(
  desk: Store,
  opened: OpenProject,
  { task: { project, id }, planned, asker, pull, landing }: GateQuestion,
  env: NodeJS.ProcessEnv,
): Promise<GateReading> {
  const { repository, worktree_root } = opened.project;
  const open = { ...opened, project: { ...readProject(desk, project), repository, worktree_root } };
  const currentTask = (): Task => ({ ...readTask(desk, project, id), ...planned });

  const task = currentTask();
  const target = task.landed?.target ?? targetOf(open, task);
  const seat = findAssignee(desk, task);
  const branch = seat?.branch;
  if (isFinished(task)) return { target, branch, missing: standing({ task, seat }) };

  if (!seat || !(await branchTip(repository, seat.branch))) {
    const message = `Task ${taskName(task)} has no branch to land.`;
    const absent = { code: "no-branch", message, hint: `deskmoot run --task ${taskName(task)}` };
    return { target, branch, missing: [...standing({ task, seat }), absent] };
  }

  const [measured, activity] = await Promise.all([
    measureTask(open, task, seat, env),
    readActivity(desk, repository, task, asker?.id),
  ]);
  const { delivery, targetTip } = measured;
  requireChecks(measured.policy);

  // Where the merge has passed today's commands, the branch need only have passed its run's.
  const own =
    asker && isDeepStrictEqual(landing?.commands, commandsOf(measured.policy)) && plannedCommands(asker);
  const policy = withCommands(measured.policy, own ? (landing?.branch_commands ?? own) : undefined);
  const asPlanned = withCommands(measured.policy, own || undefined);

  const file = await policyFileUnder(measured, task, landing);
  const candidate = {
    head: delivery.commit,
    checks: policy.checks,
    preparation: preparationOf(policy.site),
    reviewers: policy.reviewers,
    check_changes: [...new Set([...delivery.check_changes, ...file.changes])],
    broken_policy: file.broken,
    // A run that version 0.1.0 began makes none, and must still be able to land.
    needs_experiments: delivery.suite !== undefined && (!asker || asker.flow_version !== undefined),
    changes_harness: (delivery.suite?.harness.length ?? 0) > 0,
    secrets: delivery.secrets ?? [],
    protected_changes: protectedAmong(
      delivery.files.map(({ path }) => path),
      policy.protect,
    ),
    reverted: await new RevertedCode(desk, repository).neededBy(task, { branch: target, commit: targetTip }),
    // Landing makes the task done, which the profile allows on no word but a reviewer's.
    profile: policy.review.profile ? await profileObstacle(desk, task) : undefined,
  };

  // The Desk is read last, so that a block which came while Git was asked still counts.
  const reviews = readReviews(desk, project, id);
  const found = obstacles(candidate, { task: currentTask(), seat, reviews, activity, pull });
  if (task.accepted?.commit !== delivery.commit) found.push(...unheardBy(desk, task, asker));
  const missing = await withCatchUp(found, { open, task, seat, env, ...measured });
  return { target, branch, delivery, missing: withPlanOf(asker, missing, asPlanned, target) };
}

/** Words that the task's last run was given, and stopped before it could act on. The asker sees to its own. */
function unheardBy(desk: Store, task: Task, asker: Run | null): Obstacle[] {
  const last = task.run?.root === asker?.id ? undefined : lastRunOf(desk, task);
  if (!last || unheardWords(desk, last).length === 0) return [];

  const message = `No driver of ${taskName(task)} has heard all that was said to run ${last.id}.`;
  return [{ code: "unheard", message, hint: `deskmoot run --task ${taskName(task)}` }];
}

/**
 * What landing would do to the repository's policy file. The merge is asked where there is one, since Git may
 * carry an edit into a file that the target has renamed or linked to since.
 */
async function policyFileUnder(
  { policy, delivery }: Measurement,
  task: Task,
  landing: Landing | undefined,
): Promise<{ changes: string[]; broken?: Obstacle }> {
  const { repository } = policy.site;
  const { onto, commit } = landing?.merged ?? { onto: delivery.base, commit: delivery.commit };
  const changes = (await policyChanges(repository, onto, commit)).map(describePolicyChange);

  const { fault } = changes.length > 0 ? await readPolicyAt(repository, commit) : policy;
  if (!fault) return { changes };
  const code = "broken-policy";
  if (changes.length === 0)
    return { changes, broken: { code, message: fault.message, hint: fault.hint ?? "" } };

  const message = `The branch would leave the policy broken. ${fault.message}`;
  const hint = commandLine(
    "deskmoot",
    "run",
    "--task",
    taskName(task),
    `Correct ${POLICY_FILE}: ${fault.reason}`,
  );
  return { changes, broken: { code, message, hint } };
}

/** The gate for a job that lands or publishes. It refuses if the task or its branch is no longer that run's. */
export async function readGateFor(
  work: Work<Extract<Job, { landing: Landing }>>,
  pull: PullEvidence | null,
): Promise<Obstacle[]> {
  const { desk, run, job, env } = work;
  const task = requireTask(run);
  const { landing } = job;
  const { branch, head } = landing;

  const { delivery, missing } = await readGate(
    desk,
    await projectOf(work),
    { task, planned: {}, asker: run, pull, landing },
    env,
  );
  requireHolder(readTask(desk, task.project, task.id), run.id);
  if (!delivery || delivery.commit === head) return missing;

  throw new Refusal("unchecked", `Branch ${branch} changed after ${short(head)} was approved.`, {
    hint: `deskmoot run --task ${taskName(task)}`,
  });
}

/** The setup and checks that are evident at `onto`, if work that landed during the run has changed them. */
export async function newCommandsAt(work: Work, onto: string): Promise<Commands | undefined> {
  const { desk, run, env } = work;
  const planned = plannedCommands(run);
  const place = taskRunOptionsOf(run)?.place;
  if (!planned || !place || place.start === onto) return undefined;

  const { project, id } = requireTask(run);
  const open = await projectOf(work);
  const own = readTask(desk, project, id).run ?? {};
  const at = async (commit: string): Promise<Commands> =>
    commandsOf(await resolveGate(open, own, { commit, worktree: place.worktree, despiteFault: true }, env));

  const current = await at(onto);
  if (current.checks.length === 0 || isDeepStrictEqual(current, planned)) return undefined;
  // A person's change to project.yaml shows at the run's start too, and shuts the gate.
  return isDeepStrictEqual(await at(place.start), planned) ? current : undefined;
}

function commandsOf({ checks, site }: ResolvedPolicy): Commands {
  return { checks, setup: site.setup };
}

function withCommands<Policy extends ResolvedPolicy>(policy: Policy, commands: Commands | undefined): Policy {
  return commands
    ? { ...policy, checks: commands.checks, site: { ...policy.site, setup: commands.setup } }
    : policy;
}

function plannedCommands(run: Run): Commands | undefined {
  const checks = taskRunOptionsOf(run)?.place.checks;
  const setup = preparationIn(run)?.setup;
  return checks && setup && { checks, setup };
}

function projectOf({ desk, run, env }: Work): Promise<OpenProject> {
  const { repository } = requireSite(run);
  return openKnownProject(desk, { ...readProject(desk, requireTask(run).project), repository }, env);
}

/** A run checks its merge and lands as it planned to, which is right only while the policy still says so. */
function withPlanOf(
  asker: Run | null,
  found: Obstacle[],
  policy: ResolvedPolicy,
  target: string,
): Obstacle[] {
  const options = asker && taskRunOptionsOf(asker);
  if (!asker || !options) return found;

  const { place, land = "local", landing } = options;
  const prepared = preparationIn(asker);
  const differences = {
    target: place.target !== target,
    check: policy.checks.some((check) => !place.checks.includes(check)),
    land: land !== policy.land,
    merge: (landing?.merge ?? "merge") !== (policy.landing.merge ?? "merge"),
    commit_message: landing?.commit_message !== policy.landing.commit_message,
    remote: land === "pr" && place.remote !== policy.landing.remote,
  };
  const changed = [
    ...Object.entries(differences).flatMap(([name, differs]) => (differs ? name : [])),
    ...preparationChanges(prepared, preparationOf(policy.site)),
  ];
  if (changed.length === 0) return found;

  const run = requireTask(asker);
  const message = `The policy changed after run ${asker.id} began: ${changed.join(", ")}.`;
  const hint = `deskmoot ${options.merge ? "task land" : "run --task"} ${taskName(run)}`;
  return [...found, { code: "policy-changed", message, hint }];
}

type Situation = Measurement & {
  open: OpenProject;
  task: Task;
  seat: Seat;
  env: NodeJS.ProcessEnv;
};

/** A setup or check that came with newer commits of the target may not run on a branch that lacks them. */
async function withCatchUp(found: Obstacle[], situation: Situation): Promise<Obstacle[]> {
  const { open, task, seat, policy, delivery, targetTip, env } = situation;
  const isUnchecked = ({ code }: Obstacle): boolean => code === "unchecked";
  if (delivery.base === targetTip || !found.some(isUnchecked) || !existsSync(seat.worktree)) return found;

  const atFork = await resolveGate(
    open,
    task.run ?? {},
    { commit: delivery.base, worktree: seat.worktree, despiteFault: true },
    env,
  );
  if (isDeepStrictEqual([atFork.checks, atFork.site], [policy.checks, policy.site])) return found;

  const merge = commandLine("git", "-C", seat.worktree, "merge", "--no-edit", targetTip);
  return found.map((each) => (isUnchecked(each) ? { ...each, hint: `${merge} && ${each.hint}` } : each));
}
