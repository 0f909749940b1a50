import { mainSeat, parseAddress } from "../../desk/seats/address.ts";
import { type Checkpoint, listCheckpoints } from "../../desk/seats/checkpoint.ts";
import { indexByProject, waitingFor } from "../../desk/tasks/dependencies.ts";
import { isLive, listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import { type End, listRuns } from "../../engine/records/run.ts";
import { runState } from "../../engine/runs/control.ts";
import type { Store } from "../../store/store.ts";
import { currentRuns } from "../workflows/flow/options.ts";
import { type Fault, faultsOf, type RunToReport } from "./attention.ts";

/** The tasks and runs of a Desk or one project, with what is needed to judge them. */
export interface Workload {
  tasks: TaskRow[];
  runs: RunToReport[];
  faults: Fault[];
  /** By `<project>/<id>`. */
  taskOf(name: string): TaskRow | undefined;
  waitingOf(task: TaskRow): string[];
  /** No task of the project was ever handed to a seat, other than by a run. */
  isSolo(project: string): boolean;
  /** The assignee's, for a live task. */
  checkpointOf(task: TaskRow): Checkpoint | undefined;
  /** Set if a person aborted its latest run. */
  abortOf(task: TaskRow): End["aborted"];
}

export function readWorkload(desk: Store, project?: string): Workload {
  const tasks = listTasks(desk, project);
  const runs = listRuns(desk);
  const checkpoints = listCheckpoints(desk, busySeats(tasks.rows));
  const bySeat = new Map(checkpoints.rows.map((checkpoint) => [checkpoint.seat, checkpoint]));
  const byProject = indexByProject(tasks.rows);
  const aborts = new Map(runs.rows.map(({ id, end }) => [id, end?.aborted]));
  const staffed = new Set(tasks.rows.filter(isHandedOut).map((task) => task.project));

  return {
    tasks: tasks.rows,
    runs: currentRuns(runs.rows)
      .filter((run) => project === undefined || run.project === project)
      .map((run) => ({ run, state: runState(desk, run) })),
    faults: [tasks, runs, checkpoints].flatMap(({ faults }) => faults),
    taskOf(name) {
      const [inProject = "", id = ""] = name.split("/");
      return byProject.get(inProject)?.get(id);
    },
    waitingOf: (task) => waitingFor(task, byProject.get(task.project) ?? new Map()),
    isSolo: (name) => !staffed.has(name),
    checkpointOf: ({ assignee }) => (assignee === undefined ? undefined : bySeat.get(assignee)),
    abortOf: ({ run }) => aborts.get(run?.root ?? ""),
  };
}

function isHandedOut({ project, coordinator, assignee, run }: TaskRow): boolean {
  return coordinator !== mainSeat(project) || (assignee !== undefined && !run);
}

function busySeats(tasks: TaskRow[]): string[] {
  const assignees = new Set(tasks.filter(isLive).flatMap(({ assignee }) => assignee ?? []));
  // What a person typed there may be no address at all, which `doctor` reports.
  return [...assignees].filter((address) => faultsOf(address, () => parseAddress(address)).length === 0);
}
