import { Refusal } from "../../base/refusal.ts";
import { readTask, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { listRuns, type RunRow } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";

/** What a run's record calls the flow `revert`. */
export const REVERT_FLOW = "revert";

/** The runs that set out to revert the task's present landing, oldest first. */
export function revertsUnderWay(desk: Store, { project, id, landed }: TaskRow): RunRow[] {
  if (!landed) return [];
  return listRuns(desk).rows.filter(
    (run) =>
      run.flow === REVERT_FLOW && run.project === project && run.task === id && run.created_at >= landed.at,
  );
}

/** Why a revert that has halted must not be taken up again, if a later one has taken its place. */
export function revertMovedOn(
  desk: Store,
  { id, project = "", task: name = "", end }: RunRow,
): Refusal | undefined {
  const task = readTask(desk, project, name);
  const isCurrent = revertsUnderWay(desk, task).at(-1)?.id === id || task.reverts?.at(-1)?.run === id;
  if (!end || isCurrent) return undefined;
  return new Refusal("replaced", `Another revert of ${taskName(task)} has taken the place of run ${id}.`, {
    hint: `deskmoot status task ${taskName(task)}`,
  });
}
