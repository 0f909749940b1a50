import { Refusal } from "../../base/refusal.ts";
import { readProject } from "../../desk/projects/project.ts";
import { findSeat } from "../../desk/seats/seat.ts";
import { readReviews, requireNonePending } from "../../desk/tasks/reviews.ts";
import { requireProofs, requireStatus } from "../../desk/tasks/rules.ts";
import { type Task, taskName } from "../../desk/tasks/task.ts";
import { readActivity } from "../../engine/evidence/activity.ts";
import { DEFAULT_TIMEOUT } from "../../engine/limits.ts";
import { openKnownProject } from "../../engine/projects/projects.ts";
import { newRunId, type RunSpec } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { briefOf } from "../tasks/flow/brief.ts";
import { historyOf } from "../tasks/history.ts";
import { measureTask } from "../tasks/measure.ts";
import { reviewCandidates } from "./candidates.ts";
import { cleanDelivery } from "./clean-delivery.ts";
import type { ReviewOptions } from "./flow/options.ts";
import { reviewerSeat } from "./flow/subject.ts";

interface ReviewRequest {
  task: Task;
  reviewer: string | undefined;
  gateReferences: string[];
  inPane: boolean;
}

/** Resolves a launch into a run. It refuses a task that is not ready, and writes nothing of it. */
export async function planReview(
  desk: Store,
  { task, reviewer, gateReferences, inPane }: ReviewRequest,
  env: NodeJS.ProcessEnv,
): Promise<RunSpec & { options: ReviewOptions }> {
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

  const options: ReviewOptions = {
    subject: {
      brief: briefOf(task),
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
