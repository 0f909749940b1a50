import * as v from "valibot";
import { Refusal } from "../../../base/refusal.ts";
import { firstFew } from "../../../base/wording.ts";
import { withSharedPolicy } from "../../../desk/projects/policy-file.ts";
import { readSeat } from "../../../desk/seats/seat.ts";
import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import type { Task, TaskRow } from "../../../desk/tasks/task.ts";
import { isFinished } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import { listJobs } from "../../../engine/records/job.ts";
import { jobsOf } from "../../../engine/records/job-schema.ts";
import { findRun, isForeign, type Run } from "../../../engine/records/run.ts";
import { runState } from "../../../engine/runs/control.ts";
import { isAtWork, lastRunOf } from "../../../engine/runs/state.ts";
import { findOccupant } from "../../../engine/workspaces/occupancy.ts";
import { looseWorkIn } from "../../../engine/workspaces/writer.ts";
import { readGate } from "../../../features/landing/read-gate.ts";
import { taskRunOptionsOf } from "../../../features/tasks/flow/run-options.ts";
import { DEFAULT_ROUNDS } from "../../../features/tasks/policy.ts";
import { trackedTip } from "../../../git/remote.ts";
import { branchTip, isAncestor, resolveCommit } from "../../../git/repository.ts";
import type { Store } from "../../../store/store.ts";
import type { GitHub, Pull } from "../api/types.ts";
import { StoppedSchema } from "../flow/schemas.ts";
import type { WatchHistory } from "../flow/watch.ts";
import type { PullView, RunView, TaskView } from "../flow/watch-rule.ts";
import { unhandledRemarks } from "../flow/watch-rule.ts";
import type { PullSource } from "../pulls/evidence.ts";
import { readReadiness } from "../pulls/evidence.ts";

export interface Watcher {
  context: Context;
  desk: Store;
  open: OpenProject;
  github: GitHub;
  /** Gives `work` a context with the fleet, which a run that was on it needs in order to go on. */
  onFleet(work: (context: Context) => Promise<unknown>): Promise<unknown>;
}

const NETWORK_FAULTS = ["github-unavailable", "github-rate-limit", "fetch-failed", "push-failed"];

type Project = OpenProject["project"];

/** What GitHub shows the end of. A pull request that left the merge queue is put back only by a person. */
const SEEN_TO_PASS = ["pull-pending", "pull-approval", "pull-halted", "pull-refused", "pull-draft"];

export function isBeingRun(desk: Store, task: TaskRow): boolean {
  const run = lastRunOf(desk, task);
  return isAtWork(run && runState(desk, run));
}

export function publishes(project: Project, task: Task): boolean {
  return (task.run?.land ?? project.land) === "pr";
}

export async function readTaskView(
  desk: Store,
  open: OpenProject,
  task: Task,
  history: WatchHistory,
  pull: Pull,
  env: NodeJS.ProcessEnv,
): Promise<TaskView> {
  const { project } = open;
  const { head } = pull;
  const run = lastRunOf(desk, task);
  const options = run && taskRunOptionsOf(run);
  const tip = await branchTip(project.repository, head.branch);
  const commit = await trackedTip(project.repository, {
    remote: project.remote ?? "origin",
    branch: task.run?.target ?? pull.base.branch,
  });
  const { rounds = DEFAULT_ROUNDS } = await withSharedPolicy(project, { commit, warn: () => {} });
  const published = [task.pull_request?.head, history.head];

  return {
    state: run && (waitsForGitHub(desk, run) ? "ready" : runState(desk, run)),
    isHeld: task.blocker !== undefined || task.discarded !== undefined || isFinished(task),
    publishes: publishes(project, task),
    merge: Boolean(options?.merge || (run && history.merging?.includes(run.id))),
    roundsLeft: Math.max((task.run?.rounds ?? rounds) - spent(desk, task, history), 0),
    tip,
    branch: await compare(project.repository, tip, head.commit, published),
    passes: options !== undefined && (await passes(desk, open, task, pull, env)),
    isOwnHead: head.commit === task.pull_request?.head,
  };
}

/** A merge that is paused for checks or approvals has asked nobody anything, so `watch` may carry it on. */
function waitsForGitHub(desk: Store, { id, end }: Run): boolean {
  if (end?.outcome !== "paused") return false;
  return listJobs(desk, id).rows.some(
    ({ result }) =>
      v.is(StoppedSchema, result) &&
      result.obstacle.message === end.reason &&
      SEEN_TO_PASS.includes(result.obstacle.code),
  );
}

/** Whether the commit has passed. A run that follows sees to what goes on around it, and asks for a person's word. */
async function passes(
  desk: Store,
  open: OpenProject,
  task: Task,
  pull: Pull,
  env: NodeJS.ProcessEnv,
): Promise<boolean> {
  const leftToRun = ["running", "uncommitted", ...(pull.state === "open" ? ["check-changed"] : [])];
  try {
    const { missing } = await readGate(desk, open, { task, planned: {}, asker: null, pull: null }, env);
    return missing.every(({ code }) => leftToRun.includes(code));
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

function spent(desk: Store, task: Task, { runs }: WatchHistory): number {
  if (!runs.includes(task.run?.root ?? "")) return 0;
  return runs.flatMap((id) => jobsOf("implement", listJobs(desk, id).rows)).length;
}

/** A branch that holds nothing unpublished follows a forced push too. */
async function compare(
  repository: string,
  tip: string | undefined,
  head: string,
  published: (string | undefined)[],
): Promise<TaskView["branch"]> {
  if (tip === head) return "same";
  if (!tip || published.includes(tip) || !(await resolveCommit(repository, head))) return "behind";
  if (await isAncestor(repository, tip, head)) return "behind";
  return (await isAncestor(repository, head, tip)) ? "ahead" : "diverged";
}

const NOTHING_SAID = { checks: [], reviews: [], reviewComments: [], comments: [] };

/** One request after another, as GitHub asks. Access is looked up anew each time, as it can be withdrawn. */
export async function readPullView(
  source: PullSource,
  recorded: TaskPullRequest,
  pull: Pull,
  handled: ReadonlySet<string>,
): Promise<PullView> {
  if (pull.state !== "open" || pull.fork) return { pull, ...NOTHING_SAID, writers: [] };

  const { github, bots } = source;
  const head = pull.head.commit;
  const { checks, mergeState, queue } = await readReadiness(
    source,
    pull,
    recorded.head === head ? recorded : { head },
  );

  // Comments come before reviews, so that none is seen without the review that it belongs to.
  const said = {
    pull: { ...pull, mergeState },
    checks,
    bots,
    isQueued: queue?.isQueued,
    reviewComments: await github.reviewComments(pull.number),
    reviews: await github.reviews(pull.number),
    comments: await github.comments(pull.number),
  };

  const { resumes, requests } = unhandledRemarks(said, handled);
  const writers: string[] = [];
  for (const author of new Set([...resumes, ...requests].map((remark) => remark.author))) {
    if (["admin", "write"].includes(await github.permission(author))) writers.push(author);
  }
  return { ...said, writers };
}

export function readRunView(desk: Store, task: Task, { following }: WatchHistory): RunView | undefined {
  const last = lastRunOf(desk, task);
  const isExpired = last?.end?.expired === true && !isForeign(desk, last);
  const run = isExpired ? last : following && findRun(desk, following);
  if (!run) return undefined;

  const { id, end } = run;
  const metOutage =
    end?.outcome === "failed" &&
    listJobs(desk, id).rows.some(
      ({ state, failure, superseded }) =>
        state === "failed" && !superseded && NETWORK_FAULTS.includes(failure?.kind ?? ""),
    );
  const holdsTask = id === task.run?.root && !task.discarded;
  return { id, state: runState(desk, run), end, isExpired, holdsTask, metOutage };
}

/** Why the worktree must be left alone. A run would commit and push what it finds there, unasked. */
export async function findOccupation(
  { context, desk, open }: Watcher,
  task: Task,
): Promise<string | undefined> {
  const { address, worktree } = readSeat(desk, task.assignee ?? "");
  const agent = await findOccupant(context, desk, { address, worktree });
  if (agent) return `${agent} is at work in ${worktree}.`;

  const loose = await looseWorkIn(open.project.repository, worktree);
  return loose.length > 0 ? `${worktree} holds uncommitted work: ${firstFew(loose)}.` : undefined;
}
