import { Refusal } from "../../../../base/refusal.ts";
import type { TaskName } from "../../../../commands/call/fields.ts";
import { standing } from "../../../../desk/gate/gate.ts";
import type { Obstacle } from "../../../../desk/gate/obstacle.ts";
import { readProject } from "../../../../desk/projects/project.ts";
import { describeEvidence, evidenceFor } from "../../../../desk/tasks/evidence.ts";
import { proofStanding } from "../../../../desk/tasks/proof.ts";
import type { ReviewAttempt } from "../../../../desk/tasks/reviews.ts";
import type { Criterion } from "../../../../desk/tasks/schema.ts";
import { readTask, taskStatusOf } from "../../../../desk/tasks/task.ts";
import { openKnownProject } from "../../../../engine/projects/projects.ts";
import { isJudging } from "../../../../engine/records/agent-job.ts";
import { readGate } from "../../../../features/landing/read-gate.ts";
import { readTaskStatus, type TaskOverview } from "../../../../features/status/task-status.ts";
import { type TaskSummary, taskWords } from "../../../../features/status/task-summary.ts";
import type { Store } from "../../../../store/store.ts";
import type { Scope } from "../query.ts";
import { type PresentHistory, readPresentHistory } from "./rounds.ts";

export interface TaskDetail extends Omit<TaskOverview, "reviews" | "running"> {
  standing: TaskSummary["status"];
  history: PresentHistory;
  /** What the experiments showed of the commit that was last checked, in sentences. */
  evidence: string[];
  criteria: (Criterion & { standing: ReturnType<typeof proofStanding> })[];
  /** Those on the task's record that no job of its runs gave. */
  otherReviews: Pick<ReviewAttempt, "id" | "created_at" | "delivery_head" | "reviewer" | "result">[];
}

export interface Gate {
  branch: string | null;
  commit: string | null;
  target: string | null;
  missing: (Omit<Obstacle, "hint"> & { hint?: string })[];
  /** The command that also asks GitHub, if the task has an open pull request. */
  askGitHub: string | null;
}

export async function readTaskDetail(scope: Scope, name: TaskName): Promise<TaskDetail> {
  const { reviews, running: _running, ...status } = await readTaskStatus(scope.desk, name, scope.context.env);
  const history = await readPresentHistory(scope, status.task);
  const steps = history.runs.flatMap((run) => [run, ...run.rounds]).flatMap((each) => each.steps);

  const otherReviews = reviews
    .filter(
      (review) => !steps.some((step) => isJudging(step.action) && step.created_at === review.created_at),
    )
    .map(({ id, created_at, delivery_head, reviewer, result }) => ({
      id,
      created_at,
      delivery_head,
      reviewer,
      result,
    }));
  const { task } = status;
  const criteria = task.done_when.map((each) => ({ ...each, standing: proofStanding(task.status, each) }));
  const experiments = evidenceFor(task, task.checks?.at(-1)?.commit);
  const evidence = experiments ? describeEvidence(experiments) : [];
  return { ...status, standing: taskStatusOf(task), evidence, criteria, history, otherReviews };
}

/** Judges by what is on this machine. What keeps the gate from being read keeps it shut, too. */
export async function readLocalGate(desk: Store, name: TaskName, env: NodeJS.ProcessEnv): Promise<Gate> {
  const task = readTask(desk, name.project, name.id);
  const askGitHub = task.pull_request?.state === "open" ? `deskmoot task gate ${taskWords(task)}` : null;

  try {
    const open = await openKnownProject(desk, readProject(desk, task.project), env);
    const question = { task, planned: {}, asker: null, pull: null };
    const { branch, delivery, target, missing } = await readGate(desk, open, question, env);
    return { branch: branch ?? null, commit: delivery?.commit ?? null, target, missing, askGitHub };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { code, message, hint } = error;
    return {
      branch: null,
      commit: null,
      target: null,
      missing: [...standing({ task, seat: undefined }), { code, message, hint }],
      askGitHub,
    };
  }
}
