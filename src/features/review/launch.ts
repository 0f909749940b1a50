import { isInteractive } from "../../agents/adapters.ts";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { readProject } from "../../desk/projects/project.ts";
import { findSeat } from "../../desk/seats/seat.ts";
import {
  lastWords,
  openObjections,
  type ReviewAttempt,
  readReviews,
  requireNonePending,
} from "../../desk/tasks/reviews.ts";
import { requireProofs, requireStatus } from "../../desk/tasks/rules.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import { requireAgent } from "../../engine/agent-jobs/agents.ts";
import type { Context } from "../../engine/context.ts";
import { DEFAULT_TIMEOUT } from "../../engine/limits.ts";
import { openKnownProject } from "../../engine/projects/projects.ts";
import { newRunId, type RunSpec } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import { beginRun, driveRun } from "../../engine/runner/drive-run.ts";
import { readActivity } from "../../engine/workspaces/activity.ts";
import { type Lock, tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { presentAttachments } from "../tasks/attachments.ts";
import { chooseAgents } from "../tasks/choose-agents.ts";
import { briefOf } from "../tasks/flow/brief.ts";
import { portfolioIdOf } from "../tasks/flow/run-options.ts";
import { historyOf } from "../tasks/history.ts";
import { measureTask } from "../tasks/policy.ts";
import { cleanDelivery } from "./clean-delivery.ts";
import type { ReviewRunOptions } from "./flow/behavioral-review.ts";
import { reviewerSeat } from "./flow/subject.ts";
import { placeReviewer, reviewInPane } from "./in-pane.ts";

interface ReviewRequest {
  task: Task;
  reviewer: string | undefined;
  gateReferences: string[];
  inPane: boolean;
}

/** Runs the gates and the review, or opens the reviewer in a pane. A task has one launch at a time. */
export async function launchReview(
  context: Context,
  desk: Store,
  request: ReviewRequest,
  { choice, detach }: { choice: Parameters<typeof placeReviewer>[4]; detach: boolean },
): Promise<RunReport & { review?: ReviewAttempt; pane?: string }> {
  const { task, inPane } = request;
  const lock = lockLaunch(desk, task);
  try {
    const spec = await planReview(desk, request, context.env);
    const { options } = spec;
    if (options.subject.checks.length === 0) context.warn(`${task.project} has no check, so no gate runs.`);
    const place = inPane ? await placeReviewer(context, desk, task, options.subject, choice) : undefined;

    const held = await beginRun(context, desk, spec);
    const report = await driveRun(context, desk, held, { detach });
    if (place && report.outcome === "done") {
      return { ...report, ...(await reviewInPane(context, desk, { run: held.run, task, options, place })) };
    }
    return { ...report, review: readReviews(desk, task.project, task.id).find(({ run }) => run === spec.id) };
  } finally {
    lock.release();
  }
}

function lockLaunch(desk: Store, task: Task): Lock {
  const lock = tryLock(desk.local("locks", "reviews", `${digest(taskName(task), 16)}.lock`));
  if (lock) return lock;
  throw new Refusal("running", `A review of ${taskName(task)} is under way already.`, {
    hint: `deskmoot behavioral-review open ${task.project}/${task.id}`,
  });
}

/** Resolves a launch into a run. It refuses a task that is not ready, and writes nothing of it. */
async function planReview(
  desk: Store,
  { task, reviewer, gateReferences, inPane }: ReviewRequest,
  env: NodeJS.ProcessEnv,
): Promise<RunSpec & { options: ReviewRunOptions }> {
  const { project, id, run } = task;
  requireStatus(task, "review");
  requireProofs(task);
  requireNonePending(readReviews(desk, project, id), task);

  const open = await openKnownProject(desk, readProject(desk, project), env);
  const { repository } = open.project;
  await requireNoRun(desk, repository, task);
  const { driver, head } = await cleanDelivery(desk, task);
  const { worktree, branch } = driver;

  const { policy, delivery } = await measureTask(open, task, driver, env);
  const { checks, reviewers, review, site } = policy;

  const { writers, guidance, notes, denials } = historyOf(desk, task);
  const authors = [...writers, driver.runtime?.model ?? driver.agent ?? []].flat();
  const wanted = { task, head, authors, required: reviewers, named: reviewer, inPane };

  const options: ReviewRunOptions = {
    subject: {
      brief: { ...briefOf(task), attachments: presentAttachments(desk, task.attachments) },
      guidance,
      setting: review,
      address: freeAddress(desk, task),
      delivery,
      checks,
      closing: { notes, denials },
      gateReferences,
      proofs: task.done_when.flatMap(({ proof }) => proof ?? []),
      runtime: { worktree, branch },
    },
    ...reviewCandidates(desk, wanted, env),
    timeout: run?.timeout ?? DEFAULT_TIMEOUT,
    in_pane: inPane,
  };
  return { id: newRunId(), flow: "review", title: `Review ${task.title}`, project, task: id, site, options };
}

async function requireNoRun(desk: Store, repository: string, task: Task): Promise<void> {
  const [run] = (await readActivity(desk, repository, task)).working;
  if (run === undefined) return;
  throw new Refusal("running", `Run ${run} is still at work on ${taskName(task)}.`, {
    hint: `deskmoot job logs ${run} --follow, or stop it: deskmoot job cancel ${run}`,
  });
}

/** A seat that somebody spawned under this name keeps its own worktree. */
function freeAddress(desk: Store, task: Task): string {
  const address = reviewerSeat({ project: task.project, task: task.id });
  const seat = findSeat(desk, address);
  if (!seat || (seat.role === "reviewer" && address !== task.assignee)) return address;

  const message = `${address} is the address for the reviewer of ${taskName(task)}, but another seat has it.`;
  throw new Refusal("exists", message, { hint: `deskmoot status seat ${address}` });
}

interface Wanted {
  task: Task;
  head: string;
  authors: string[];
  /** The reviewers that the task's policy requires. */
  required: string[];
  /** The one that the coordinator asked for. */
  named: string | undefined;
  inPane: boolean;
}

/** Who may review, strongest first: one whose word the gate awaits, else all who wrote none of the work. */
function reviewCandidates(
  desk: Store,
  wanted: Wanted,
  env: NodeJS.ProcessEnv,
): Pick<ReviewRunOptions, "candidates" | "notices"> {
  const { task, authors, required, named, inPane } = wanted;
  const reviewers = named === undefined ? required : [named];
  const staff = chooseAgents(desk, { project: task.project, reviewers, writers: authors }, env);

  const isAble = (name: string): boolean =>
    !inPane || isInteractive(requireAgent(desk, name, env).adapter.runtime);
  const wrote = (name: string): boolean =>
    authors.some((author) => portfolioIdOf(staff, author) === portfolioIdOf(staff, name));

  const judges = staff.judges ?? [];
  const known = [...judges, ...reviewers].filter(isAble);
  const awaited = named ?? awaitedReviewers(desk, wanted).find((name) => known.includes(name));
  const able = (awaited === undefined ? judges : [awaited]).filter(isAble);
  if (able.length === 0) {
    const message = `A review in a pane needs an interactive agent, unlike ${awaited ?? judges.join(", ")}.`;
    throw new Refusal("not-interactive", message, { hint: "Leave out --application and --placement." });
  }

  const outsiders = able.filter((name) => !wrote(name));
  return {
    candidates: outsiders.length > 0 ? outsiders : able,
    notices:
      outsiders.length > 0 ? [] : ["The reviewer is a fresh session of an agent that wrote this work."],
  };
}

/** Only its own later word ends a reviewer's objection, so that one is asked first. */
function awaitedReviewers(desk: Store, { task, head, required }: Wanted): string[] {
  const reviews = readReviews(desk, task.project, task.id);
  const heard = lastWords(reviews.filter(({ delivery_head }) => delivery_head === head));
  const longestUnheard = required.toSorted((a, b) =>
    (heard.get(a)?.created_at ?? "").localeCompare(heard.get(b)?.created_at ?? ""),
  );
  return [...openObjections(reviews, head).map(({ reviewer }) => reviewer.model), ...longestUnheard];
}
