import { hasLiveProcess, runState } from "../../engine/control.ts";
import { runLockFile } from "../../engine/records/run.ts";
import { isLocked } from "../../store/lock.ts";
import { type Finding, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

export function examineRuns({ desk, runs, jobs }: Survey): Finding[] {
  const interrupted = runs.rows.filter((run) => runState(desk, run) === "interrupted");
  const resumable = new Set(interrupted.map(({ id }) => id));
  // A board job has a worker in place of a runner, and returns to the board if that dies.
  const unattended = jobs.rows.filter(
    (job) =>
      job.state !== "done" &&
      !job.board &&
      hasLiveProcess(desk, job.id) &&
      !isLocked(runLockFile(desk, job.root)),
  );

  return [
    ...interrupted.map(({ id, project, task }) =>
      warning(`Run ${id}${task ? ` of ${project}/${task}` : ""} was interrupted.`, `deskmoot resume ${id}`),
    ),
    ...unattended.map(({ id, root }) => {
      const cancel = `deskmoot job cancel ${id}`;
      const remedy = resumable.has(root)
        ? `Take it over with deskmoot resume ${root}, or end it with ${cancel}`
        : cancel;
      return warning(`Job ${id} has a live process, but no runner.`, remedy);
    }),
  ];
}
