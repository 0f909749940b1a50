import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../base/refusal.ts";
import type { Context } from "../../engine/context.ts";
import { endRun, isForeign, type Run, runLockFile } from "../../engine/records/run.ts";
import { settleRun } from "../../engine/runner/drive-run.ts";
import { cancelJob, cancelRun, runState } from "../../engine/runs/control.ts";
import { sendOwedEvents } from "../../engine/runs/notify.ts";
import { takeOverRun } from "../../engine/runs/take-over.ts";
import { withdrawMerge } from "../../features/run/withdraw-merge.ts";
import { isLocked } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { readSubject, subjectField } from "./fields.ts";

const CANCELLED = "The run was cancelled.";
const RUNNER_PATIENCE_MS = 10_000;
const RUNNER_POLL_MS = 20;

export default defineCommand({
  input: {
    id: subjectField,
    takeOver: field.flag("Cancel it although it belongs to another machine, which is gone for good"),
  },
  examples: ["deskmoot job cancel run-3f9a01bc"],
  details:
    "Ends the processes of a job, or of a whole run. The worktree and the work in it are kept. Jobs that need a cancelled one are blocked, and the rest go on.",

  async run({ id, takeOver }, context) {
    const desk = await context.desk({ orEmpty: true });
    const { run: found, job } = readSubject(desk, id);
    const isTaken = takeOver && isForeign(desk, found);
    const run = isTaken ? await takeOverRun(desk, found, context.env, { needsWork: false }) : found;

    if (job) await cancelOneJob(context, desk, run, id);
    else if (!isTaken || !run.end || run.end.outcome === "paused") await cancelWhole(desk, run);
    await withdrawMerge(context, desk, run.id);
    await sendOwedEvents(context, desk);
    return {
      id,
      root: run.id,
      state: "cancelled",
      next: run.outside ? null : `deskmoot resume ${run.id}`,
    };
  },

  text: ({ id, next }, view) =>
    next ? `Cancelled ${id}. The work so far is kept.\nTo go on: ${view.command(next)}` : `Cancelled ${id}.`,
});

async function cancelOneJob({ registry }: Context, desk: Store, run: Run, id: string): Promise<void> {
  await cancelJob(desk, id);
  if (run.board) await settleRun(registry, desk, run.id);

  // With no runner to notice the cancel, `resume` would first have to fail the run before it could retry.
  if (run.outside || runState(desk, run) === "interrupted") {
    endRun(desk, run.id, { outcome: "failed", reason: `Job ${id} was cancelled.` });
  }
}

async function cancelWhole(desk: Store, { id, end }: Run): Promise<void> {
  // A cancel that was itself killed can be repeated.
  if (end && end.outcome !== "paused" && end.reason !== CANCELLED) {
    throw new Refusal("finished", `Run ${id} has ended as ${end.outcome}, so there is nothing to cancel.`, {
      hint: `deskmoot job show ${id}`,
    });
  }
  await cancelRun(desk, id, CANCELLED);

  // A `resume` that follows at once would find the runner still there. A suspended one is not waited out.
  const patience = AbortSignal.timeout(RUNNER_PATIENCE_MS);
  while (isLocked(runLockFile(desk, id)) && !patience.aborted) await sleep(RUNNER_POLL_MS);
}
