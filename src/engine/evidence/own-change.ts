import type { Task } from "../../desk/tasks/task.ts";
import { arrivalOf } from "../../git/merged.ts";
import { mergeBase } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { readJobs } from "../records/job.ts";
import { listRuns } from "../records/run.ts";

/** For a branch that somebody merged by hand: the target's commit that took it in, and what the branch changed. */
export async function mergedByHand(
  desk: Store,
  repository: string,
  task: Pick<Task, "project" | "id">,
  { head, tip }: { head: string; tip: string },
): Promise<{ commit: string; change?: { base: string; commit: string } }> {
  const commit = (await arrivalOf(repository, head, tip)) ?? tip;
  // After a fast-forward, Git no longer knows where the branch began.
  const base = recordedBase(desk, task, head) ?? (await mergeBase(repository, `${commit}^`, head));
  return { commit, change: base && base !== head ? { base, commit: head } : undefined };
}

function recordedBase(desk: Store, task: Pick<Task, "project" | "id">, head: string): string | undefined {
  return listRuns(desk)
    .rows.filter((run) => run.project === task.project && run.task === task.id)
    .flatMap(({ id }) => readJobs(desk, id))
    .map(({ result }) => result?.delivery)
    .findLast((delivery) => delivery?.commit === head && delivery.base !== head)?.base;
}
