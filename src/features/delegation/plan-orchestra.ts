import { Refusal } from "../../base/refusal.ts";
import { type Capability, weakerOf } from "../../desk/registered-agents.ts";
import type { Bounds } from "../../desk/settings.ts";
import type { TaskRun } from "../../desk/tasks/schema.ts";
import { findAssignee, type Task } from "../../desk/tasks/task.ts";
import { templateIds } from "../../desk/templates/templates.ts";
import { type RosterEntry, requireAgent, rosterOf } from "../../engine/agent-jobs/agents.ts";
import { quoted } from "../../engine/agent-jobs/wording.ts";
import type { Context } from "../../engine/context.ts";
import { DEFAULT_PARALLEL } from "../../engine/flow.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { isWriting } from "../../engine/records/agent-job.ts";
import { newRunId, type RunSpec } from "../../engine/records/run.ts";
import { branchTip } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { readingSite } from "../ask/start.ts";
import { planTaskRun, type TaskRunPlan, type TaskRunRequest } from "../run/plan-run.ts";
import { briefOf, briefSections } from "../tasks/flow/brief.ts";
import { historyOf } from "../tasks/history.ts";
import { draftTask, titleOf } from "../tasks/open-task.ts";
import { policyTip, resolveGate } from "../tasks/policy.ts";
import { type CodeEnding, type Lead, ORCHESTRA_FLOW, type OrchestraOptions } from "./flow/options.ts";
import { withPortfolioIds } from "./flow/verdicts.ts";
import { type Pointer, type ReviewedChange, resolveChange } from "./reviewed-change.ts";

/** These only mean that no code can be made here, which matters to work that needs some. */
const BARS_TO_CODE = ["no-check", "no-commits", "detached-head"];

export interface OrchestraRequest {
  lead: Lead;
  recipe?: string;
  /** `open` work may turn out to need code, and `implement` is known to. */
  work: Capability | "open";
  /** With a task, what to add to its brief. */
  goal?: string;
  /** The goal came from a file that Git ignores. */
  withheld?: boolean;
  open?: OpenProject;
  task?: Task;
  pointer?: Pointer;
  doneWhen?: string[];
  flags: Partial<TaskRun>;
  bounds: Bounds;
  jobs?: number;
  merge?: boolean;
  skipsFanOut?: boolean;
  workflow?: string;
}

export interface OrchestraPlan {
  spec: RunSpec & { options: OrchestraOptions };
  /** How code would be delivered. */
  coding?: { request: TaskRunRequest; plan: TaskRunPlan };
  /** Why open work cannot make code here. */
  bar?: Refusal;
}

/** Resolves a request into a run. It refuses what cannot work, and writes no task, seat or branch. */
export async function planOrchestra(
  desk: Store,
  request: OrchestraRequest,
  context: Pick<Context, "env" | "registry">,
): Promise<OrchestraPlan> {
  const { env } = context;
  const { lead, open, task, work, flags } = request;
  const project = open?.project.project;
  requireAgent(desk, lead.agent, env, { action: lead.action, project });

  const id = newRunId();
  const roster = rosterOf(desk, env);
  const { coding, bar } = await planCode(desk, id, request, context);
  const change = work === "review" ? await changeOf(desk, request) : undefined;
  const pull = request.pointer?.pull;
  const quarantine = pull?.quarantined && change ? { base: change.base, head: change.head } : undefined;
  const delivery = coding?.plan.spec.options;

  const most = roster.find(({ name }) => name === lead.agent)?.autonomy ?? "full";
  const given = delivery ? (delivery.autonomy ?? "edit") : "read";
  const options: OrchestraOptions = {
    tree: {
      goal: goalOf(request, change),
      roster,
      templates: templateIds(desk),
      bounds: request.bounds,
      autonomy: isWriting(lead.action) ? weakerOf(given, most) : given,
      project,
      timeout: delivery?.timeout ?? flags.timeout,
      start: change?.head ?? delivery?.place.start ?? (await readersStart(desk, request)),
      base: change?.base,
      code: delivery && {
        target: delivery.place.target,
        remote: delivery.place.remote,
        checks: delivery.place.checks,
        protect: delivery.protect,
        allow: delivery.allow,
      },
      recipe: request.recipe,
      review: delivery?.review,
    },
    lead,
    ending: coding && (await endingOf(request, coding)),
    change: change?.description,
    pull: pull && { number: pull.number, url: pull.url, post: pull.post },
  };
  if (open && task && change) {
    options.reviewed_task = await reviewedTask(desk, { ...request, open, task }, change, roster, env);
    options.tree.review = options.reviewed_task.setting;
  }

  const spec = {
    id,
    flow: ORCHESTRA_FLOW,
    title: task?.title ?? titleOf(options.tree.goal),
    description: task?.issue?.title,
    workflow: coding?.plan.spec.workflow ?? request.workflow,
    project,
    task: task?.id,
    parallel: request.jobs ?? DEFAULT_PARALLEL,
    site: coding?.plan.spec.site ?? (open && { ...readingSite(open), quarantine }),
    options,
  };
  return { spec, coding, bar };
}

async function reviewedTask(
  desk: Store,
  { open, task, goal }: { open: OpenProject; task: Task; goal?: string },
  { base, files }: ReviewedChange,
  roster: RosterEntry[],
  env: NodeJS.ProcessEnv,
): Promise<NonNullable<OrchestraOptions["reviewed_task"]>> {
  const seat = findAssignee(desk, task);
  const { writers, guidance } = historyOf(desk, task);
  const sitting = !task.run && seat?.agent ? [seat.agent] : [];
  const { commit } = task.run ? await policyTip(open, task.run, task.run.target) : { commit: base };
  const from = { commit, worktree: seat?.worktree, despiteFault: true };
  const { checks, review: setting } = await resolveGate(open, task.run ?? {}, from, env);

  return {
    brief: briefOf(task),
    guidance: goal ? [...guidance, goal] : guidance,
    setting,
    checks,
    evidence: task.evidence,
    proofs: task.done_when.flatMap(({ proof }) => proof ?? []),
    runtime: seat && { worktree: seat.worktree, branch: seat.branch },
    files,
    writers: withPortfolioIds([...writers, ...sitting], roster),
  };
}

async function planCode(
  desk: Store,
  runId: string,
  {
    work,
    open,
    task,
    goal,
    doneWhen = [],
    lead,
    flags,
    merge = false,
    skipsFanOut,
    workflow,
    withheld,
  }: OrchestraRequest,
  context: Pick<Context, "env" | "registry">,
): Promise<Omit<OrchestraPlan, "spec">> {
  if (work === "implement" && !open) throw noRepository("Code");
  if (!open || work === "ask" || work === "review") return {};

  const request: TaskRunRequest = {
    runId,
    open,
    task: task ?? draftTask(open.project.project, runId, goal ?? "", doneWhen),
    isDraft: !task,
    feedback: task && goal,
    withheld,
    flags: {
      ...flags,
      ...(isWriting(lead.action) && { agent: lead.agent }),
      skip_native_review_fanout: skipsFanOut || undefined,
    },
    merge,
    workflow,
  };
  try {
    return { coding: { request, plan: await planTaskRun(desk, request, context) } };
  } catch (error) {
    if (work === "open" && error instanceof Refusal && BARS_TO_CODE.includes(error.code))
      return { bar: error };
    throw error;
  }
}

async function endingOf(
  { work, skipsFanOut }: OrchestraRequest,
  { request, plan }: NonNullable<OrchestraPlan["coding"]>,
): Promise<CodeEnding> {
  const { options } = plan.spec;
  const hasBranch = await branchTip(request.open.project.repository, options.place.branch);
  return {
    task: request.task.id,
    delivery: { ...options, begin: hasBranch ? "verify" : "implement", passed: undefined },
    fans_out: !skipsFanOut,
    required: work === "implement",
  };
}

function changeOf(desk: Store, { open, task, pointer }: OrchestraRequest): Promise<ReviewedChange> {
  if (!open) throw noRepository("A review");
  return resolveChange(desk, open, { ...pointer, task });
}

/** A question about a task is asked on its branch. */
async function readersStart(desk: Store, { open, task }: OrchestraRequest): Promise<string | undefined> {
  const seat = task && findAssignee(desk, task);
  const tip = open && seat && (await branchTip(open.project.repository, seat.branch));
  return tip ?? open?.repository.head;
}

function goalOf(
  { task, goal, pointer, doneWhen = [] }: OrchestraRequest,
  change: ReviewedChange | undefined,
): string {
  if (task) return briefSections(briefOf(task), goal ? [goal] : []).join("\n\n");

  const criteria = doneWhen.map((criterion) => `Done when: ${criterion}`);
  const { pull } = pointer ?? {};
  const claims = pull ? ["Its author describes it so:", quoted(`${pull.title}\n\n${pull.body}`.trim())] : [];
  return [goal ?? `Review ${change?.description}`, ...claims, ...criteria].join("\n\n");
}

function noRepository(subject: string): Refusal {
  return new Refusal("no-repository", `${subject} needs a repository, and this folder is in none.`, {
    hint: "Start it inside a Git repository, or pass --repo.",
  });
}
