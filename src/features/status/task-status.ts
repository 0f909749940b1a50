import { listThreads, type Thread } from "../../desk/mail/thread.ts";
import type { Checkpoint } from "../../desk/seats/checkpoint.ts";
import { type ReviewAttempt, readReviews } from "../../desk/tasks/reviews.ts";
import { isLive, readTask, type Task, taskName, taskStem } from "../../desk/tasks/task.ts";
import type { Store } from "../../store/store.ts";
import { type Fault, readOrNoteFault } from "./attention.ts";
import { readDebts } from "./mail.ts";
import { deskOverviewOf, narrowed, type Overview } from "./overview.ts";
import { withConcernsOf } from "./repository-concerns.ts";
import { type NextStep, type TaskSummary, taskSummarizer } from "./task-summary.ts";
import { readWorkload } from "./workload.ts";

export interface TaskOverview extends Pick<Overview, "attention" | "running">, Pick<TaskSummary, "solo"> {
  task: Task;
  dependencies: TaskSummary[];
  dependents: TaskSummary[];
  reviews: ReviewAttempt[];
  checkpoint: Checkpoint | null;
  threads: Thread[];
  next: NextStep | null;
}

/** Where the gate has shut since the task was ready, the next step is the gate's too. */
export async function readTaskStatus(
  desk: Store,
  { project, id }: Pick<Task, "project" | "id">,
  env: NodeJS.ProcessEnv,
): Promise<TaskOverview> {
  const status = await withConcernsOf(desk, [{ project, id }], fromRecords(desk, project, id), env);
  const shut = status.attention.find(({ kind }) => kind === "shut");
  return shut ? { ...status, next: { actor: status.task.coordinator, command: shut.next } } : status;
}

function fromRecords(desk: Store, project: string, id: string): TaskOverview {
  const task = readTask(desk, project, id);
  const work = readWorkload(desk, project);
  const summarize = taskSummarizer(work);

  const faults: Fault[] = [];
  const reviews = readOrNoteFault(faults, `${taskStem(project, id)}.reviews.yaml`, () =>
    readReviews(desk, project, id),
  );
  const threads = listThreads(desk).rows.filter((thread) => thread.task === taskName(task));
  const debts = readDebts(desk).rows.filter((debt) => threads.some((thread) => thread.id === debt.thread));

  const { attention, running } = deskOverviewOf(desk, narrowed(work, [task]), debts, faults);
  const { next, solo } = summarize(task);
  return {
    // The overview sends its reader here to judge a review; here, the step is the verdict.
    attention: attention.map((each) =>
      each.kind === "review" && next ? { ...each, next: next.command } : each,
    ),
    running,
    task,
    dependencies: work.tasks.filter((other) => task.depends_on?.includes(other.id)).map(summarize),
    dependents: work.tasks.filter((other) => other.depends_on?.includes(id)).map(summarize),
    reviews: reviews ?? [],
    checkpoint: (isLive(task) ? work.checkpointOf(task) : undefined) ?? null,
    threads,
    next,
    solo,
  };
}
