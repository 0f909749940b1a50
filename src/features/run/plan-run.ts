import { now } from "../../base/names.ts";
import { refuseAtFirst } from "../../desk/gate/obstacle.ts";
import { findPortfolio } from "../../desk/portfolio.ts";
import { takeUp } from "../../desk/tasks/changes.ts";
import { withRevertReason } from "../../desk/tasks/reverts.ts";
import { openObjections, readReviews } from "../../desk/tasks/reviews.ts";
import type { TaskRun } from "../../desk/tasks/schema.ts";
import { readDependencies, type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { DEFAULT_TIMEOUT } from "../../engine/limits.ts";
import { RevertedCode } from "../../engine/projects/landed-code.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Attachment } from "../../engine/records/agent-job.ts";
import { findRun, isForeign, type RunSpec } from "../../engine/records/run.ts";
import { requireWorkOf } from "../../engine/runs/take-over.ts";
import { requireAsSeen } from "../../engine/seen.ts";
import { requireTip } from "../../engine/workspaces/delivery.ts";
import { branchTip } from "../../git/repository.ts";
import {
  excerpt,
  taskExcerpt,
  weakestSufficient,
  withheldChoice,
} from "../../integrations/jev/agent-choice.ts";
import { findKey } from "../../integrations/jev/client.ts";
import type { AgentChoice } from "../../integrations/jev/flow.ts";
import type { Store } from "../../store/store.ts";
import { wasTried } from "../checks/trial.ts";
import { readGate } from "../landing/read-gate.ts";
import { presentAttachments } from "../tasks/attachments.ts";
import { chooseAgents, requireVersions } from "../tasks/choose-agents.ts";
import { briefOf, withAttachments } from "../tasks/flow/brief.ts";
import type { TaskRunOptions } from "../tasks/flow/run-options.ts";
import { historyOf } from "../tasks/history.ts";
import { type ResolvedPolicy, requireChecks, requireRepair, resolveGate } from "../tasks/policy.ts";
import { seatsFor, seatsUnder, targetOf } from "../tasks/task-branch.ts";
import { TASK_FLOW } from "./flow/run-task.ts";
import { loadPullRequestHost } from "./pull-request-host.ts";

/** What can shut the gate while the checks and reviews on record still count. */
const BESIDE_PROOF = [
  "wrong-status",
  "running",
  "uncommitted",
  "dirty",
  "unanswered",
  "target-rewritten",
  "protected",
  "check-changed",
];

export interface TaskRunRequest {
  runId: string;
  open: OpenProject;
  task: Task;
  /** The task is not on file yet. */
  isDraft?: boolean;
  /** Only what the user gave. These replace the project's values and stay with the task. */
  flags: Partial<TaskRun>;
  feedback?: string;
  /** Those that this call adds to the task's. */
  attachments?: Attachment[];
  merge: boolean;
  /** Lands what is there, and so needs no agent. */
  landOnly?: boolean;
  workflow?: string;
  /** Lets Jev pick the driver, which tells it the task. A plan that may never run leaves this off. */
  advised?: boolean;
  /** The goal or the feedback came from a file that Git ignores. */
  withheld?: boolean;
}

export interface TaskRunPlan {
  spec: RunSpec & { options: TaskRunOptions };
  policy: ResolvedPolicy;
}

/** Resolves a request into a run. It refuses what cannot work, and writes no task, seat or branch. */
export async function planTaskRun(
  desk: Store,
  request: TaskRunRequest,
  context: Pick<Context, "env" | "registry">,
): Promise<TaskRunPlan> {
  const { env } = context;
  const { open, task, isDraft } = request;
  const feedback = withRevertReason(task, request.feedback);
  const { repository } = open.project;

  const target = targetOf(open, task, request.flags.target);
  const { root: replaces, ...earlier }: Partial<TaskRun> = task.run ?? {};
  const run = { ...earlier, ...request.flags, target, governed_branch: task.governed_base?.branch };

  const { driver } = seatsFor(desk, open, task, target);
  takeUp(task, driver.address, readDependencies(desk, task));

  const last = replaces ? findRun(desk, replaces) : undefined;
  if (last && isForeign(desk, last)) await requireWorkOf(desk, last, open.project);

  const asPull = (run.land ?? open.project.land) === "pr";
  const host = asPull ? await loadPullRequestHost(context.registry) : undefined;
  const pull = await host?.fetchStart(open, { task, target, branch: driver.branch }, env);
  const start = pull?.start ?? (await requireTip(repository, target));
  const policy = await resolveGate(
    open,
    run,
    { commit: start, worktree: driver.worktree, despiteFault: true },
    env,
  );
  const prefix = policy.shared.branch_prefix;
  const { driver: seat, seats } = await seatsUnder(desk, open, task, { target, prefix });
  const tip = await branchTip(repository, seat.branch);
  await requireRepair(policy, { words: [task.title, task.body, feedback], start, tip });
  requireChecks(policy);

  // A landing leaves this to the gate, where a person's word can overrule it.
  if (!request.landOnly) {
    const reverted = await new RevertedCode(desk, repository).neededBy(task, {
      branch: target,
      commit: start,
    });
    refuseAtFirst(reverted ? [reverted] : []);
  }

  const history = historyOf(desk, task);
  const named = run.agent ?? (findPortfolio(desk) ? undefined : seat.agent);
  const { candidates, ...agents } = request.landOnly
    ? { portfolio: [], candidates: undefined }
    : chooseAgents(
        desk,
        { project: task.project, named, reviewers: policy.reviewers, writers: history.writers },
        env,
      );
  const choice =
    request.advised && candidates ? await chooseDriver(desk, candidates, request, env) : undefined;
  const { project, id, ...draft } = { ...task, withheld: request.withheld };
  const plans = run.awaits_plan && !request.landOnly;
  const added = request.attachments;
  const attachments = withAttachments(presentAttachments(desk, task.attachments), added ?? []);

  const options: TaskRunOptions = {
    planning: plans ? { commit: tip ?? start, earlier: task.plan } : undefined,
    begin: request.landOnly ? "land" : plans || feedback || tip === undefined ? "implement" : "verify",
    tries_base: !wasTried(env, policy.site, policy.checks) || undefined,
    claim: {
      draft: isDraft ? draft : undefined,
      seats,
      assignee: seat.address,
      run,
      replaces,
      attachments: added && withAttachments(task.attachments, added),
    },
    brief: { ...briefOf(task), attachments: attachments.length > 0 ? attachments : undefined },
    feedback,
    place: {
      kind: "branch",
      branch: seat.branch,
      worktree: seat.worktree,
      start,
      target,
      remote: pull?.remote,
      message: task.title,
      checks: policy.checks,
      has_work: history.writers.length > 0,
    },
    ...agents,
    ...(choice && { driver: choice.agent, choice }),
    reviewers: policy.reviewers,
    review: policy.review,
    routes: !request.landOnly && (await findKey(env)) !== undefined,
    protect: policy.protect,
    allow: policy.allow,
    rounds: policy.rounds,
    timeout: run.timeout ?? DEFAULT_TIMEOUT,
    autonomy: run.autonomy,
    merge: request.merge,
    land: policy.land,
    landing: policy.landing,
    incoming: pull?.incoming,
    passed: tip && (await passedCommit(desk, request, run, env)),
    objections: objectionsTo(desk, task, tip),
    history,
  };

  if (!request.landOnly) await requireVersions(desk, options, env);

  const workflow = request.workflow ?? last?.workflow;
  const spec = {
    id: request.runId,
    flow: TASK_FLOW,
    title: task.title,
    description: task.issue?.title,
    workflow,
    project,
    task: id,
    site: policy.site,
    options,
  };
  return { spec, policy };
}

async function chooseDriver(
  desk: Store,
  candidates: string[],
  { task, feedback, withheld = task.withheld }: TaskRunRequest,
  env: NodeJS.ProcessEnv,
): Promise<AgentChoice> {
  if (withheld) return withheldChoice(candidates, env);
  return weakestSufficient(desk, candidates, { task: taskExcerpt(task), feedback: excerpt(feedback) }, env);
}

function objectionsTo(desk: Store, task: Task, tip: string | undefined): TaskRunOptions["objections"] {
  return openObjections(readReviews(desk, task.project, task.id), tip).map(({ id, reviewer, result }) => ({
    id,
    reviewer: reviewer.model,
    commit: result?.decision === "ESCALATE" ? undefined : tip,
  }));
}

/** The branch's tip, if the checks and reviews on record still count for it and need not be paid for again. */
async function passedCommit(
  desk: Store,
  { open, task, flags, runId, landOnly }: TaskRunRequest,
  run: TaskRunOptions["claim"]["run"],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  if (landOnly || !task.checks || flags.setup || flags.copy || flags.target) return undefined;

  const planned = { run: { ...run, root: runId }, accepted: undefined, discarded: undefined };
  const { delivery, missing } = await readGate(desk, open, { task, planned, asker: null, pull: null }, env);
  return missing.every(({ code }) => BESIDE_PROOF.includes(code)) ? delivery?.commit : undefined;
}

type LandingRequest = Pick<TaskRunRequest, "runId" | "open" | "task" | "flags"> &
  Pick<TaskRunOptions, "accept">;

/** A run that only lands. It refuses at once what the gate would. */
export async function planLanding(
  desk: Store,
  request: LandingRequest,
  context: Pick<Context, "env" | "registry" | "seen">,
): Promise<RunSpec> {
  const { env } = context;
  const { open, task, accept } = request;
  const { spec } = await planTaskRun(desk, { ...request, merge: true, landOnly: true }, context);
  const { place, claim } = spec.options;

  const tip = await branchTip(open.project.repository, place.branch);
  const accepted = accept && tip ? { ...accept, commit: tip, at: now() } : task.accepted;
  // The task's last run is still its holder, and may be waiting for an answer.
  const planned = { run: { ...claim.run, root: task.run?.root ?? request.runId }, accepted };
  const { delivery, missing } = await readGate(desk, open, { task, planned, asker: null, pull: null }, env);

  // The run lands this delivery and no other, wherever the branch goes from here.
  if (delivery) requireAsSeen(context.seen, "commit", delivery.commit, `Task ${taskName(task)}`);

  // With a person's word in place of a review, checks that are missing can still be run.
  const hasWord = accepted !== undefined && accepted.commit === delivery?.commit;
  refuseAtFirst(missing.filter(({ code }) => !(hasWord && code === "unchecked")));

  const options = {
    ...spec.options,
    delivery,
    accept: hasWord ? { by: accepted.by, reason: accepted.reason } : undefined,
    passed: missing.length === 0 ? delivery?.commit : undefined,
  };
  return { ...spec, options };
}
