import { Refusal } from "../../base/refusal.ts";
import { onceEach } from "../../base/wording.ts";
import type { Context } from "../../engine/context.ts";
import { settleRun } from "../../engine/drive-run.ts";
import { sendOwedEvents } from "../../engine/events/notify.ts";
import { wakeWorkers } from "../../engine/records/postings.ts";
import { findRun, isOnBoard, unpostIfOver } from "../../engine/records/run.ts";
import type { Store } from "../../store/store.ts";
import { Board } from "./board.ts";

export type OpenBoard = Board & { context: Context };

export function openBoard(context: Context, desk: Store): OpenBoard {
  const warn = onceEach(context.warn);
  const board = new Board(desk, ({ message }) => warn(`Left out ${message}`));
  return Object.assign(board, { context });
}

/** Ends a run in which nothing is left to do, and takes it off the board. Safe to repeat at any time. */
export async function settle(board: OpenBoard, id: string, options?: { commit: boolean }): Promise<void> {
  const { context, desk } = board;
  if (!board.hasComeToRest(id)) return;

  try {
    if (isOnBoard(findRun(desk, id))) await settleRun(context.registry, desk, id, options);
    await sendOwedEvents(context, desk);
    unpostIfOver(desk, id);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    board.onFault(error);
  }
}

/** For a command that has ended one job. */
export async function settleAfter(board: OpenBoard, runId: string): Promise<void> {
  wakeWorkers(board.desk, runId);
  await settle(board, runId);
}
