import { parseAddress } from "../../desk/address.ts";
import { type Checkpoint, listCheckpoints } from "../../desk/checkpoint.ts";
import { waitingFor } from "../../desk/readiness.ts";
import { listTasks, type TaskRow, taskName } from "../../desk/task.ts";
import { rootState } from "../../jobs/control.ts";
import { listRoots } from "../../jobs/root.ts";
import type { Store } from "../../store/store.ts";
import { isLive, type Run } from "./attention.ts";
import { type Fault, faultsOf } from "./unreadable.ts";

/** The tasks and runs of a Desk or one project, with what is needed to judge them. */
export interface Work {
  tasks: TaskRow[];
  runs: Run[];
  faults: Fault[];
  /** By `<project>/<id>`. */
  taskOf(name: string): TaskRow | undefined;
  waitingOf(task: TaskRow): string[];
  /** The assignee's, for a live task. */
  checkpointOf(task: TaskRow): Checkpoint | undefined;
}

export function readWork(desk: Store, project?: string): Work {
  const tasks = listTasks(desk, project);
  const roots = listRoots(desk);
  const checkpoints = listCheckpoints(desk, busySeats(tasks.rows));
  const bySeat = new Map(checkpoints.rows.map((checkpoint) => [checkpoint.seat, checkpoint]));
  const byName = new Map(tasks.rows.map((task) => [taskName(task), task]));

  return {
    tasks: tasks.rows,
    runs: roots.rows
      .filter((root) => project === undefined || root.project === project)
      .map((root) => ({ root, state: rootState(desk, root) })),
    faults: [tasks, roots, checkpoints].flatMap(({ faults }) => faults),
    taskOf: (name) => byName.get(name),
    waitingOf: (task) => waitingFor(task, byName),
    checkpointOf: ({ assignee }) => (assignee === undefined ? undefined : bySeat.get(assignee)),
  };
}

function busySeats(tasks: TaskRow[]): string[] {
  const assignees = new Set(tasks.filter(isLive).flatMap(({ assignee }) => assignee ?? []));
  // What a person typed there may be no address at all, which `doctor` reports.
  return [...assignees].filter((address) => faultsOf(address, () => parseAddress(address)).length === 0);
}
