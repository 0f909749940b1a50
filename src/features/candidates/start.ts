import { Refusal, UsageError } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { requireUnfinished } from "../../desk/tasks/changes.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import { readJobs } from "../../engine/records/job.ts";
import { jobsOf } from "../../engine/records/job-schema.ts";
import type { RunReport } from "../../engine/report.ts";
import { looseWorkIn } from "../../engine/workspaces/writer.ts";
import { branchTip, isAncestor, resolveCommit } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { planTaskRun, type TaskRunPlan, type TaskRunRequest } from "../run/plan-run.ts";
import { startTaskRun, type TaskToRun } from "../run/start.ts";
import { chooseAgents, requireVersions } from "../tasks/choose-agents.ts";
import { findContest, namedCandidate, requireContest, writersOf } from "../tasks/contest.ts";
import { type Candidate, type ContestOptions, MOST_CANDIDATES } from "../tasks/flow/candidates.ts";
import { closingNotesOf } from "../tasks/flow/closing-notes.ts";
import { portfolioIdOf, type TaskRunOptions } from "../tasks/flow/run-options.ts";
import { CANDIDATE_SUFFIX } from "./flow/contenders.ts";

interface Rivals {
  /** Taken in turn. With none, the portfolio's are. */
  agents: string[];
  count: number;
}

/** Has several agents work on one task at once, and takes the best result through the review. */
export function startCandidates(context: Context, given: TaskToRun, rivals: Rivals): Promise<RunReport> {
  const { agents, count } = rivals;
  if (count > MOST_CANDIDATES) throw new UsageError(`A task can have at most ${MOST_CANDIDATES} candidates.`);
  if (count < agents.length) {
    throw new UsageError(`--candidates is ${count}, but ${agents.length} agents are named.`, {
      hint: "Leave --candidates out, and each agent makes one.",
    });
  }
  if (context.fleet) {
    throw new UsageError(
      "A fleet's workers share their branches, so candidates cannot be kept apart there.",
      {
        hint: "Run it without --queue or DESKMOOT_QUEUE.",
      },
    );
  }
  return startTaskRun(context, given, (desk, request) => planCandidates(desk, request, context, rivals));
}

async function planCandidates(
  desk: Store,
  request: TaskRunRequest,
  context: Context,
  { agents, count }: Rivals,
): Promise<TaskRunPlan> {
  const { task, open, flags } = request;
  const plan = await planTaskRun(
    desk,
    { ...request, flags: { ...flags, agent: agents[0] }, advised: false },
    context,
  );
  const { options } = plan.spec;
  const { place, claim, reviewers } = options;

  const hasBegun = (await branchTip(open.project.repository, place.branch)) !== undefined;
  if (hasBegun || (!request.isDraft && findContest(desk, task))) {
    throw new Refusal(
      "begun",
      `Work on ${taskName(task)} has begun, and only a task with no work yet can have candidates.`,
      {
        hint: `Go on with one agent: deskmoot run --task ${taskName(task)}`,
      },
    );
  }

  const wanted = { project: task.project, reviewers, writers: [] };
  const drivers = agents.length > 0 ? agents : (chooseAgents(desk, wanted, context.env).candidates ?? []);
  const candidates = Array.from({ length: count }, (_, index): Candidate => {
    const suffix = `${CANDIDATE_SUFFIX}${index + 1}`;
    return {
      number: index + 1,
      agent: drivers[index % drivers.length] ?? "",
      place: { ...place, branch: place.branch + suffix, worktree: place.worktree + suffix },
    };
  });
  for (const driver of new Set(candidates.map(({ agent }) => agent))) {
    chooseAgents(desk, { ...wanted, named: driver }, context.env);
    await requireVersions(desk, { ...options, driver }, context.env);
  }

  // The task names no agent, so that later runs go to whoever wins.
  return withOptions(plan, { candidates, claim: { ...claim, run: { ...claim.run, agent: undefined } } });
}

/** Puts a candidate's work on the task's branch in place of what is there, and has it checked and reviewed. */
export function pickCandidate(
  context: Context,
  task: Pick<Task, "project" | "id">,
  { candidate, detach }: { candidate: string; detach: boolean },
): Promise<RunReport> {
  return startTaskRun(context, { task, doneWhen: [], detach }, (desk, request) =>
    planPick(desk, request, context, candidate),
  );
}

async function planPick(
  desk: Store,
  request: TaskRunRequest,
  context: Context,
  name: string,
): Promise<TaskRunPlan> {
  const { task, open, flags } = request;
  requireUnfinished(task);
  const contest = requireContest(desk, task);
  const candidate = namedCandidate(contest, name);
  const { number, agent } = candidate;

  const plan = await planTaskRun(desk, { ...request, flags: { ...flags, agent }, advised: false }, context);
  const { options } = plan.spec;
  const { repository } = open.project;
  const { arriving, chosen } = contest;
  const hasArrived = arriving && (await holds(repository, options.place.branch, arriving.source));
  const pick = { run: contest.run, number, replaces: hasArrived ? arriving.chosen : chosen };
  if (number === pick.replaces) return withOptions(plan, { candidates: contest.candidates, pick });

  await requirePickable(repository, task, options.place.worktree, candidate);
  const turns = jobsOf("implement", readJobs(desk, contest.run)).filter((job) => job.candidate === number);
  const { notes, denials } = closingNotesOf(turns);
  const writers = [...new Set([portfolioIdOf(options, agent), ...writersOf(contest, number)])];
  return withOptions(plan, {
    candidates: contest.candidates,
    pick,
    passed: undefined,
    history: {
      writers,
      guidance: options.history.guidance,
      unheard: options.history.unheard,
      notes,
      denials,
    },
  });
}

async function holds(repository: string, branch: string, source: string): Promise<boolean> {
  const [tip, commit] = await Promise.all([branchTip(repository, branch), resolveCommit(repository, source)]);
  return Boolean(tip && commit && (await isAncestor(repository, commit, tip)));
}

async function requirePickable(
  repository: string,
  task: Task,
  worktree: string,
  { number, place }: Candidate,
): Promise<void> {
  if (task.pull_request) {
    throw new Refusal(
      "published",
      `${task.pull_request.url} holds the chosen work, and Deskmoot never forces a push.`,
      { hint: `Its work is on ${place.branch}. Review it yourself, and open a pull request for that.` },
    );
  }

  const tip = (await branchTip(repository, place.branch)) ?? place.start;
  if (tip === place.start && (await looseWorkIn(repository, place.worktree)).length === 0) {
    throw new Refusal("no-work", `Candidate ${number} left no work.`, { hint: "Pick another." });
  }

  const loose = await looseWorkIn(repository, worktree);
  if (loose.length === 0) return;
  throw new Refusal("uncommitted", `${worktree} holds uncommitted work (${firstFew(loose)}).`, {
    hint: "Commit or remove it there, then pick again.",
  });
}

function withOptions(plan: TaskRunPlan, more: ContestOptions & Partial<TaskRunOptions>): TaskRunPlan {
  return { ...plan, spec: { ...plan.spec, options: { ...plan.spec.options, ...more } } };
}
