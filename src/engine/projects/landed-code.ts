import { commandLine } from "../../base/shell-word.ts";
import { short } from "../../base/wording.ts";
import type { Obstacle } from "../../desk/gate/obstacle.ts";
import { openRevert } from "../../desk/tasks/reverts.ts";
import { findTask, type Task, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { arrivalOf, landedRange, standingRevert } from "../../git/merged.ts";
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

/** Finds the dependencies whose landing was reverted. Many tasks may share one, so it keeps Git's answers. */
export class RevertedCode {
  private readonly reverts = new Map<string, string | undefined>();

  constructor(
    private readonly desk: Store,
    private readonly repository: string,
  ) {}

  /** Why the task must wait, if the branch has lost code that it depends on. */
  async neededBy(task: TaskRow, target: { branch: string; commit: string }): Promise<Obstacle | undefined> {
    const { project, depends_on = [] } = task;
    // Each dependency, with the task's own one that leads to it.
    const through = new Map(depends_on.map((id) => [id, id]));

    for (const [id, own] of through) {
      const dependency = findTask(this.desk, project, id);
      const { landed, depends_on: further = [] } = dependency ?? {};
      // One without code of its own may stand for others that have some.
      if (!landed) for (const each of further) if (!through.has(each)) through.set(each, own);

      const reopened = dependency && openRevert(dependency);
      const revert = reopened?.commit ?? (landed && (await this.revertOf(landed, target.commit)));
      if (!revert) continue;

      const others = depends_on.filter((each) => each !== own).join(",");
      const amend = commandLine("deskmoot", "task", "amend", taskName(task), "--depends-on");
      const remedy = reopened
        ? `Land it again: deskmoot run --task ${project}/${id} --merge`
        : `Bring it back on ${target.branch}: git revert ${short(revert)}`;
      return {
        code: "dependency-reverted",
        message: `${task.id} depends on ${id}, whose landing was reverted on ${reopened?.landed.target ?? target.branch} by ${short(revert)}.`,
        hint: `${remedy}\nor go without it: ${amend} "${others}"`,
      };
    }
    return undefined;
  }

  private async revertOf(landed: NonNullable<TaskRow["landed"]>, tip: string): Promise<string | undefined> {
    const question = `${landed.commit} ${landed.change?.commit} ${tip}`;
    if (landed.commit !== tip && !this.reverts.has(question)) {
      const range = await landedRange(this.repository, landed);
      this.reverts.set(question, range && (await standingRevert(this.repository, range, tip)));
    }
    return this.reverts.get(question);
  }
}
