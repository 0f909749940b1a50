import { conduct } from "../../engine/conduct.ts";
import type { Context } from "../../engine/context.ts";
import { answerRoot, rootState } from "../../engine/control.ts";
import { isConducted } from "../../engine/records/child-run.ts";
import { isForeign } from "../../engine/records/ownership.ts";
import { listRoots, type Root, readRoot, rootLockFile } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import { isGivenUp, isPausedTree } from "../../engine/runs/tree-pause.ts";
import { followMovedRepository } from "../../engine/take-over.ts";
import { requireItsQueue } from "../../integrations/fleet/dispatch/on-fleet.ts";
import { warnOfFaults } from "../../store/fault-text.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { withoutWatch } from "../backlog/options.ts";
import type { BacklogRow } from "../backlog/report.ts";

/** A backlog shows as its tasks, as it does for `run`. */
export type Finished = RunReport | BacklogRow;

/** Takes up every run of this machine that has lost its runner, side by side. */
export async function resumeInterrupted(context: Context, desk: Store, detach: boolean): Promise<Finished[]> {
  const { rows, faults } = listRoots(desk);
  warnOfFaults(context, faults);

  const isDue = (root: Root): boolean => isPausedTree(root) && isGivenUp(root);
  const unattended = rows.filter((root) =>
    isPausedTree(root)
      ? !isForeign(desk, root) && isDue(readRoot(desk, root.id))
      : rootState(desk, root) === "interrupted" && !isConducted(desk, root),
  );
  for (const { id } of unattended) requireItsQueue(context, readRoot(desk, id));

  const reports = await Promise.all(
    unattended.map(async ({ id }) => {
      const lock = tryLock(rootLockFile(desk, id));
      if (!lock) return [];

      const found = await followMovedRepository(desk, readRoot(desk, id), context);
      if (found.end && !isDue(found)) {
        lock.release();
        return [];
      }
      const root = isDue(found) ? answerRoot(desk, id, { verb: "abort" }) : withoutWatch(desk, found);
      return conduct(context, desk, { root, lock }, { detach });
    }),
  );
  return reports.flat().flatMap((report): Finished[] => report.tasks ?? [report]);
}
