import { claimLockFile, jobIds, readJob } from "../../engine/records/job.ts";
import { readRun } from "../../engine/records/run.ts";
import { jobContextOf } from "../../engine/runner/drive-run.ts";
import { type JobContext, Work } from "../../engine/work.ts";
import { type Board, openBoard, settleAfter } from "../../features/board/board.ts";
import { handIn, requireClaimOf } from "../../features/board/by-hand.ts";
import { claimJob, isBookkeeping } from "../../features/board/claim.ts";
import { runClaimed } from "../../features/board/worker.ts";
import { withLock } from "../../store/lock.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { boardJob, claimerField, idField, requireClaimer } from "./subject.ts";

export default defineCommand({
  input: {
    id: idField,
    by: claimerField,
    result: field.longText("What the jobs that depend on it are told"),
    unchanged: field.flag("Say that a code job needed no change"),
  },
  examples: ['deskmoot board complete run-3f9a01bc.item --by main@shop --result "The limit is 3."'],
  details: "What you left in a code job's worktree is committed, and goes to the jobs that depend on it.",

  async run({ id: given, result = "", unchanged, ...input }, context) {
    const desk = await context.desk({ orEmpty: true });
    const by = requireClaimer(input.by);
    const { id, root: runId } = requireClaimOf(boardJob(desk, given), by);
    const jobContext = jobContextOf(context, desk);

    const complete = (): Promise<void> =>
      handIn(new Work(jobContext, readRun(desk, runId), readJob(desk, id)), {
        by,
        answer: result,
        unchanged,
      });
    await withLock(claimLockFile(desk, id), complete, context.signal);

    const board = openBoard(context, desk);
    await makeBranch(jobContext, board, runId, by);
    await settleAfter(board, runId);
    return readJob(desk, id);
  },

  text({ id, place, result }) {
    if (place?.kind !== "branch") return `Completed ${id}.`;
    const code = result?.commit === place.start ? "It changed no code." : `Its code is on ${place.branch}.`;
    return `Completed ${id}. ${code}`;
  },
});

/** A workflow that people do by hand has no worker for its last step. */
async function makeBranch(jobContext: JobContext, board: Board, runId: string, by: string): Promise<void> {
  const claimant = { name: by, types: [], worker: { agent: undefined } };
  for (const job of jobIds(board.desk, runId).flatMap((id) => board.job(id) ?? [])) {
    const isDue = isBookkeeping(job) && board.stateOf(job) === "ready";
    const claim = isDue ? claimJob(board, job, claimant) : undefined;
    if (claim) await runClaimed(jobContext, claim);
  }
}
