import type { Context } from "../../engine/context.ts";
import { answerRun, runState } from "../../engine/control.ts";
import { driveRun } from "../../engine/drive-run.ts";
import { requireItsQueue } from "../../engine/fleet.ts";
import { isConducted } from "../../engine/records/child-run.ts";
import { isForeign } from "../../engine/records/ownership.ts";
import { listRuns, type Run, readRun, runLockFile } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import { followMovedRepository } from "../../engine/take-over.ts";
import { warnOfFaults } from "../../store/listing.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { BacklogRow } from "../backlog/report.ts";
import { withoutWatch } from "../backlog/survey.ts";
import { isGivenUp, isPausedTree } from "../delegation/tree-pause.ts";

/** A backlog shows as its tasks, as it does for `run`. */
export type ResumedReport = RunReport | BacklogRow;

/** Takes up every run of this machine that has lost its runner, side by side. */
export async function resumeInterrupted(
  context: Context,
  desk: Store,
  detach: boolean,
): Promise<ResumedReport[]> {
  const { rows, faults } = listRuns(desk);
  warnOfFaults(context, faults);

  const isDue = (run: Run): boolean => isPausedTree(run) && isGivenUp(run);
  const unattended = rows.filter((run) =>
    isPausedTree(run)
      ? !isForeign(desk, run) && isDue(readRun(desk, run.id))
      : runState(desk, run) === "interrupted" && !isConducted(desk, run),
  );
  for (const { id } of unattended) requireItsQueue(context, readRun(desk, id));

  const reports = await Promise.all(
    unattended.map(async ({ id }) => {
      const lock = tryLock(runLockFile(desk, id));
      if (!lock) return [];

      const found = await followMovedRepository(desk, readRun(desk, id), context);
      if (found.end && !isDue(found)) {
        lock.release();
        return [];
      }
      const run = isDue(found) ? answerRun(desk, id, { verb: "abort" }) : withoutWatch(desk, found);
      return driveRun(context, desk, { run, lock }, { detach });
    }),
  );
  return reports.flat().flatMap((report): ResumedReport[] => report.tasks ?? [report]);
}
