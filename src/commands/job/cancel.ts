import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../base/refusal.ts";
import { settleRoot } from "../../engine/conduct.ts";
import { cancelJob, cancelRoot, rootState } from "../../engine/control.ts";
import { sendOwedEvents } from "../../engine/events/notify.ts";
import { isForeign } from "../../engine/records/ownership.ts";
import { endRoot, type Root, rootLockFile } from "../../engine/records/run.ts";
import { takeOverRoot } from "../../engine/take-over.ts";
import { isLocked } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { readSubject, subjectField } from "./subject.ts";

const CANCELLED = "The run was cancelled.";
const RUNNER_PATIENCE_MS = 10_000;
const RUNNER_POLL_MS = 20;

export default defineCommand({
  input: { id: subjectField, takeOver: field.flag("It belongs to a machine that is gone") },
  examples: ["deskmoot job cancel run-3f9a01bc"],
  details:
    "Ends the processes of a job, or of a whole run. The worktree and the work in it are kept. Jobs that need a cancelled one are blocked, and the rest go on.",

  async run({ id, takeOver }, context) {
    const desk = await context.desk({ orEmpty: true });
    const { root: found, job } = readSubject(desk, id);
    const isTaken = takeOver && isForeign(desk, found);
    const root = isTaken ? await takeOverRoot(desk, found, context.env, { needsWork: false }) : found;

    if (job) await cancelOneJob(desk, root, id);
    else if (!isTaken || !root.end || root.end.outcome === "paused") await cancelRun(desk, root);
    sendOwedEvents(context, desk);
    return {
      id,
      root: root.id,
      state: "cancelled",
      next: root.outside ? null : `deskmoot resume ${root.id}`,
    };
  },

  text: ({ id, next }, view) =>
    next ? `Cancelled ${id}. The work so far is kept.\nTo go on: ${view.cyan(next)}` : `Cancelled ${id}.`,
});

async function cancelOneJob(desk: Store, root: Root, id: string): Promise<void> {
  await cancelJob(desk, id);
  if (root.board) await settleRoot(desk, root.id);

  // With no runner to notice the cancel, `resume` would first have to fail the run before it could retry.
  if (root.outside || rootState(desk, root) === "interrupted") {
    endRoot(desk, root.id, { outcome: "failed", reason: `Job ${id} was cancelled.` });
  }
}

async function cancelRun(desk: Store, { id, end }: Root): Promise<void> {
  // A cancel that was itself killed can be repeated.
  if (end && end.outcome !== "paused" && end.reason !== CANCELLED) {
    throw new Refusal("finished", `Run ${id} has ended as ${end.outcome}, so there is nothing to cancel.`, {
      hint: `deskmoot job show ${id}`,
    });
  }
  await cancelRoot(desk, id, CANCELLED);

  // A `resume` that follows at once would find the runner still there. A suspended one is not waited out.
  const patience = AbortSignal.timeout(RUNNER_PATIENCE_MS);
  while (isLocked(rootLockFile(desk, id)) && !patience.aborted) await sleep(RUNNER_POLL_MS);
}
