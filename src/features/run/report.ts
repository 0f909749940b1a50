import { existsSync } from "node:fs";
import { type Evidence, evidenceFor } from "../../desk/tasks/evidence.ts";
import { lastWords, type ReviewAttempt, readReviews } from "../../desk/tasks/reviews.ts";
import type { CheckRecord, TaskPlan, TaskPullRequest } from "../../desk/tasks/schema.ts";
import { findTask, type Task } from "../../desk/tasks/task.ts";
import { readOptions } from "../../engine/flow.ts";
import { type Job, jobsOf } from "../../engine/records/job-schema.ts";
import type { Delivery } from "../../engine/records/result.ts";
import { type Run, requireTask } from "../../engine/records/run.ts";
import type { AgentChoice } from "../../integrations/jev/flow.ts";
import type { Store } from "../../store/store.ts";
import { type ClosingNotes, closingNotesOf } from "../tasks/flow/closing-notes.ts";
import {
  isFreeTurn,
  portfolioIdOf,
  type TaskRunOptions,
  TaskRunOptionsSchema,
  writersIn,
} from "../tasks/flow/run-options.ts";

const UNTOUCHED = { old_tests: "unchanged", new_tests: "none" } as const;
const UNTRIED = { old_tests: "unknown", new_tests: "unknown" } as const;

/** What a run of a task has to show. */
export interface TaskRunReport extends ClosingNotes {
  project: string;
  task: string;
  branch: string;
  target: string;
  commit: string | null;
  /** Null once it has been cleared away. */
  worktree: string | null;
  /** The driver's turns. */
  rounds: number;
  /** Those among them that spent no round, such as a turn for new instructions. */
  free_turns?: number;
  choice?: AgentChoice;
  /** The task's latest plan, approved or not. */
  plan?: TaskPlan;
  attachments?: Task["attachments"];
  files: Delivery["files"];
  large_files?: Delivery["large_files"];
  checks: CheckRecord[];
  /** How the old tests do on the new code, and the new tests on the old. */
  evidence: Pick<Evidence, "old_tests" | "new_tests">;
  /** All that the experiments showed, once the commit has passed its checks. */
  experiments?: Evidence;
  reviews: { reviewer: string; decision: string; rationale: string; own_work: boolean }[];
  accepted?: { by: string; reason: string };
  /** The target's commit that holds the work. */
  landed?: string;
  pull_request?: Pick<TaskPullRequest, "number" | "url" | "state">;
}

declare module "../../engine/report.ts" {
  interface RunReport extends Partial<TaskRunReport> {}
}

export function reportTaskRun(desk: Store, run: Run, jobs: Job[]): TaskRunReport {
  return reportBranch(desk, run, jobs, readOptions(run, TaskRunOptionsSchema), 0);
}

/** The branch is the task's own from the job at `from` on. */
export function reportBranch(
  desk: Store,
  run: Run,
  jobs: Job[],
  options: TaskRunOptions,
  from: number,
): TaskRunReport {
  const { project, id } = requireTask(run);
  const { place, history, delivery: given, entries } = options;
  const task = findTask(desk, project, id);
  const pull = task?.pull_request;

  const delivery = jobs.slice(from).findLast(({ result }) => result?.delivery)?.result?.delivery ?? given;
  const commit = delivery?.commit ?? null;
  const turns = jobsOf("implement", jobs);
  const done = turns.filter(({ state }) => state === "done");
  const writers = new Set([...history.writers, ...turns.flatMap((job) => writersIn(job.attempts))]);
  const cleared = jobsOf("clear", jobs).some(({ result }) => result?.summary === "removed");
  const reviews = readReviews(desk, project, id).filter(({ delivery_head }) => delivery_head === commit);
  const isWriter = (reviewer: string): boolean => writers.has(portfolioIdOf({ entries }, reviewer));
  const experiments = evidenceFor(task, commit);
  const isUntouched = delivery && !delivery.suite && run.flow_version !== undefined;
  const { old_tests, new_tests } = experiments ?? (isUntouched ? UNTOUCHED : UNTRIED);

  return {
    project,
    task: id,
    branch: place.branch,
    target: place.target,
    commit,
    worktree:
      cleared || ((from > 0 || run.queue || options.planning) && !existsSync(place.worktree))
        ? null
        : place.worktree,
    rounds: done.length,
    free_turns: done.filter(isFreeTurn).length || undefined,
    ...closingNotesOf(jobs),
    choice: options.choice,
    plan: task?.plan,
    attachments: task?.attachments,
    files: delivery?.files ?? [],
    large_files: delivery?.large_files,
    checks: task?.checks?.filter((check) => check.commit === commit) ?? [],
    evidence: { old_tests, new_tests },
    experiments,
    reviews: verdictsOf(reviews).map((verdict) => ({ ...verdict, own_work: isWriter(verdict.reviewer) })),
    accepted: task?.accepted?.commit === commit ? task.accepted : undefined,
    landed: task?.landed?.commit,
    pull_request: pull && { number: pull.number, url: pull.url, state: pull.state },
  };
}

/** What each reviewer said last. */
export function verdictsOf(
  reviews: ReviewAttempt[],
): { reviewer: string; decision: string; rationale: string }[] {
  return [...lastWords(reviews)].flatMap(([reviewer, { result }]) =>
    result ? { reviewer, decision: result.decision, rationale: result.rationale } : [],
  );
}
