import { now } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Context } from "../../engine/context.ts";
import { runIdOf } from "../../engine/records/job.ts";
import { type Run, readRun, runLockFile, updateRun } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import { driveRun } from "../../engine/runner/drive-run.ts";
import { answerRun, runState } from "../../engine/runs/control.ts";
import { isPausedTree, isTree } from "../../features/delegation/tree-pause.ts";
import { tryLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { runSummary } from "../runs/summary.ts";
import { readSubject } from "./fields.ts";

export default defineCommand({
  input: {
    id: field.positional("A delegation tree's run, or any job of it"),
    detach: field.flag("If the run is paused or was interrupted, run the last turn in the background"),
  },
  examples: ["deskmoot job kill run-3f9a01bc"],
  details:
    "Jobs that are running finish, nothing more is delegated, and the coordinator gets one last turn to " +
    "sum up. If the run is paused or was interrupted, this command runs that last turn itself. To stop " +
    "everything at once, use job cancel.",

  async run({ id: given, detach }, context) {
    const desk = await context.desk({ orEmpty: true });
    readSubject(desk, given);

    const { id, killed } = updateRun(desk, runIdOf(given), killedNow);
    return { id, killed, finalized: (await finalizeIfIdle(context, desk, id, detach)) ?? null };
  },

  text: ({ id, finalized }, view) =>
    finalized
      ? runSummary(finalized, view)
      : `Killed ${id}. Its running jobs finish, and then the coordinator sums up.\nTo watch: ${view.command(`deskmoot job logs ${id} --follow`)}`,
});

function killedNow(run: Run): Run {
  const { id, end } = run;
  if (!isTree(run)) {
    throw new Refusal("no-tree", `Run ${id} does not delegate, so there is no delegating to stop.`, {
      hint: `deskmoot job cancel ${id}`,
    });
  }
  if (run.killed !== undefined) return run;

  if (end && !isPausedTree(run)) {
    throw new Refusal("finished", `The tree of run ${id} has ended, so there is nothing to kill.`, {
      hint: `deskmoot job show ${id}`,
    });
  }
  return { ...run, killed: now() };
}

async function finalizeIfIdle(
  context: Context,
  desk: Store,
  id: string,
  detach: boolean,
): Promise<RunReport | undefined> {
  const isElsewhere = runState(desk, readRun(desk, id)) === "elsewhere";
  const lock = isElsewhere ? undefined : tryLock(runLockFile(desk, id));
  if (!lock) return undefined;

  try {
    const found = readRun(desk, id);
    const run = isPausedTree(found) ? answerRun(desk, id, { verb: "abort" }) : found;
    return await driveRun(context, desk, { run, lock }, { detach });
  } finally {
    lock.release();
  }
}
