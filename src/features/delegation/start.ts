import { UsageError } from "../../base/refusal.ts";
import { durationText } from "../../base/time.ts";
import { type Capability, findRegistration } from "../../desk/registered-agents.ts";
import { type Bounds, DEFAULT_BOUNDS, readSettings } from "../../desk/settings.ts";
import type { Task } from "../../desk/tasks/task.ts";
import { findRecipe } from "../../desk/templates/recipes.ts";
import type { Context } from "../../engine/context.ts";
import { readsIgnoredFile } from "../../engine/given-text.ts";
import type { RunReport } from "../../engine/report.ts";
import { beginRun, driveRun, type HeldRun } from "../../engine/runner/drive-run.ts";
import { labelOfCall } from "../../engine/runs/label.ts";
import { requireIdle } from "../../engine/runs/state.ts";
import { inVacantWorktree } from "../../engine/workspaces/occupancy.ts";
import type { Store } from "../../store/store.ts";
import { projectAround } from "../ask/start.ts";
import { loadPullRequestHost } from "../run/pull-request-host.ts";
import { announcePolicy, announceTaskRun, replaceRun } from "../run/start.ts";
import {
  attachmentsOf,
  keepAttachments,
  presentAttachments,
  readAttachments,
  requireNoAttachments,
} from "../tasks/attachments.ts";
import { withAttachments } from "../tasks/flow/brief.ts";
import { openTask } from "../tasks/open-task.ts";
import { type PolicyValues, policyFlags, withStartingFolder } from "../tasks/policy-flags.ts";
import { warnOfUnseenFiles } from "../tasks/unseen-files.ts";
import type { Lead } from "./flow/options.ts";
import { intentOf, pullNamedIn } from "./intent.ts";
import { type OrchestraPlan, type OrchestraRequest, planOrchestra } from "./plan-orchestra.ts";
import { type Pointer, targetNamedBy } from "./reviewed-change.ts";

interface OrchestraCall
  extends Omit<PolicyValues, "pr">,
    Partial<
      Record<"maxDepth" | "maxJobs" | "maxTime" | "maxWidth" | "maxTokens" | "maxCost" | "jobs", number>
    >,
    Partial<Record<"goal" | "recipe" | "branch" | "range" | "repo" | "workflow", string>>,
    Partial<Record<"post" | "trustFork" | "skipNativeReviewFanout" | "detach", boolean>> {
  /** Who leads. */
  agent: string;
  action?: Capability;
  task?: Pick<Task, "project" | "id"> | string;
  doneWhen?: string[];
  attach?: string[];
  /** A number names a pull request to review, and `true` asks for a new one. */
  pr?: boolean | number;
}

interface LeadOptions {
  coordinates?: boolean;
  /** For a plain question, which only reads. */
  question?: Lead["question"];
}

/** What `orchestrate` and `agent ask|run|review|implement` all do. */
export async function startOrchestra(
  given: OrchestraCall,
  context: Context,
  leadOptions: LeadOptions = {},
): Promise<RunReport> {
  const desk = await context.desk({ create: !given.task });
  const request = await requestOf(desk, given, leadOptions, context);
  const ofTask = presentAttachments(desk, request.task?.attachments);
  const files = readAttachments(context.cwd, given.attach, ofTask);
  const all = withAttachments(ofTask, attachmentsOf(files) ?? []);
  if (context.fleet) requireNoAttachments(all);
  const lead = { ...request.lead, attachments: all.length > 0 ? all : undefined };

  const plan = await planOrchestra(desk, { ...request, lead }, context);
  const { site, options } = plan.spec;
  keepAttachments(desk, files, site, context.env);
  await warnOfUnseenFiles(context, lead.question?.prompt, {
    attached: given.attach,
    site,
    commit: options.tree.start,
  });
  return driveRun(context, desk, await begin(desk, plan, context), given);
}

async function requestOf(
  desk: Store,
  given: OrchestraCall,
  leadOptions: LeadOptions,
  context: Context,
): Promise<OrchestraRequest> {
  const { agent, repo, merge, skipNativeReviewFanout: skipsFanOut, branch, range, base } = given;
  const pr = pullToReview(given);
  const { question, coordinates = false } = leadOptions;
  const workflow = labelOfCall(desk, given.workflow, context);
  let flags = policyFlags({ ...given, agent: undefined, pr: given.pr === true });
  const recipe = question ? undefined : (given.recipe ?? impliedRecipe(desk, agent));
  let goal = given.goal?.trim() ? given.goal : undefined;

  const { task, open } = given.task
    ? await openTask(desk, { ...given, task: given.task }, context)
    : { task: undefined, open: await projectAround(desk, repo, context) };
  const { work, action } = question
    ? ({ work: "ask", action: "ask" } as const)
    : intentOf({
        coordinates,
        action: given.action,
        recipe,
        goal,
        hasTask: task !== undefined,
        hasChange: (branch ?? range ?? pr) !== undefined,
        wantsCode: merge === true || given.pr === true,
        inRepository: open !== undefined,
      });

  let pointer: Pointer = { branch, range, base };
  let mentioned: number | undefined;
  if (work === "review" && open && goal && !task && (branch ?? range ?? pr) === undefined) {
    const named = await targetNamedBy(open, goal);
    if (named) [pointer, goal] = [{ ...named, base }, undefined];
    else if (base === undefined) mentioned = pullNamedIn(goal);
  }
  requireCoherent({ ...given, ...pointer, goal }, work);
  const number = pr ?? mentioned;
  if (open && number !== undefined) {
    const host = await loadPullRequestHost(context.registry);
    const asked = { number, trustFork: given.trustFork, isMentioned: pr === undefined };
    pointer = { pull: { ...(await host.fetchForReview(open, asked, context)), post: given.post ?? false } };
  }
  const mayWrite = work === "implement" || work === "open";
  if (task && mayWrite) requireIdle(desk, task);
  if (open && mayWrite && !task?.run) {
    flags = await withStartingFolder(flags, open, { cwd: context.cwd, env: context.env, repo });
  }

  return {
    lead: { agent, action, question, coordinates: coordinates || recipe !== undefined },
    ...{ recipe, work, goal, open, task, pointer, flags, merge, skipsFanOut, workflow },
    withheld: await readsIgnoredFile(context),
    doneWhen: given.doneWhen,
    bounds: resolveBounds(desk, given),
    jobs: given.jobs,
  };
}

function pullToReview({ pr }: OrchestraCall): number | undefined {
  return typeof pr === "number" ? pr : undefined;
}

function impliedRecipe(desk: Store, agent: string): string | undefined {
  return findRecipe(findRegistration(desk, agent)?.template)?.name;
}

function requireCoherent(given: OrchestraCall, work: OrchestraRequest["work"]): void {
  const { goal, task, branch, range, base, merge, reviewer = [], skipNativeReviewFanout } = given;
  const pr = pullToReview(given);
  const faults: [unknown, string][] = [
    [work !== "review" && !task && goal === undefined, "Give a goal, or a task with --task."],
    [
      [task, branch, range, pr].filter(Boolean).length > 1,
      "Give only one of --task, --branch, --range and --pr.",
    ],
    [
      work !== "review" && (branch ?? range),
      "--branch and --range name a change to review, and this is no review.",
    ],
    [work !== "review" && pr, "--pr N names a pull request to review, and this is no review."],
    [
      given.pr === true && (work === "review" || work === "ask"),
      "This work makes no code for a pull request. To review one, give its number: --pr N.",
    ],
    [pr && base, "A pull request has its own base, so --base does not go with it."],
    [!pr && (given.post || given.trustFork), "--post and --trust-fork go only with --pr N."],
    [range && base, "A range has its own base, so --base does not go with it."],
    [
      merge && (work === "review" || work === "ask"),
      "This work makes no code, so there is nothing to --merge.",
    ],
    [
      skipNativeReviewFanout && reviewer.length > 0,
      "--reviewer asks for the review that --skip-native-review-fanout leaves out.",
    ],
  ];
  const fault = faults.find(([holds]) => holds);
  if (fault) throw new UsageError(fault[1]);
}

async function begin(desk: Store, { spec, coding, bar }: OrchestraPlan, context: Context): Promise<HeldRun> {
  if (bar) context.note(`No job of this run can change code. ${bar.message}`);
  if (spec.options.change) context.note(`Reviewing ${spec.options.change}.`);
  if (!coding) return beginRun(context, desk, spec);

  const { request, plan } = coding;
  return inVacantWorktree(context, desk, request, plan.spec.options, async () => {
    const announce = spec.options.ending?.required ? announceTaskRun : announcePolicy;
    await announce(desk, plan, request, context);
    return replaceRun(context, desk, request.task, spec);
  });
}

/** A flag, else `bounds` in desk.yaml, else the default. */
export function resolveBounds(desk: Store, given: OrchestraCall): Bounds {
  const set = readSettings(desk).bounds ?? {};

  return {
    depth: given.maxDepth ?? set.depth ?? DEFAULT_BOUNDS.depth,
    jobs: given.maxJobs ?? set.jobs ?? DEFAULT_BOUNDS.jobs,
    time: durationText(given.maxTime) ?? set.time ?? DEFAULT_BOUNDS.time,
    width: given.maxWidth ?? set.width ?? DEFAULT_BOUNDS.width,
    tokens: given.maxTokens ?? set.tokens,
    cost: given.maxCost ?? set.cost,
    escalation_ttl: set.escalation_ttl ?? DEFAULT_BOUNDS.escalation_ttl,
  };
}
