import { Refusal } from "../base/refusal.ts";
import type { Store } from "../store/store.ts";
import type { Job } from "./records/job-schema.ts";
import { type Run, updateRun } from "./records/run.ts";
import type { JobContext } from "./work.ts";

/** Other machines that do a runner's jobs, for as long as a command has their queue open. */
export interface Fleet {
  /** The queue's URL without its password. */
  address: string;
  /** Takes the place of running a job here, and records how it ended just the same. */
  execute(jobContext: JobContext, run: Run, ready: Job): Promise<Job>;
  sweep(desk: Store): void;
}

/** A run that went to a fleet stays there: its jobs may be under way, and must not also run here. */
export function requireItsQueue({ fleet }: { fleet?: Fleet }, { id, queue }: Run): void {
  if (fleet || queue === undefined) return;
  throw new Refusal("needs-queue", `Run ${id} sends its jobs to ${queue}, whose password is on no record.`, {
    hint: `Give the URL again: deskmoot resume ${id} --queue <url>`,
  });
}

/** For a run that is started again. One that had ended has nothing on the fleet, so it may go on here. */
export function requireQueueIfOpen(context: { fleet?: Fleet }, desk: Store, run: Run): void {
  if (!run.end) requireItsQueue(context, run);
  else if (run.queue && !context.fleet) updateRun(desk, run.id, (ended) => ({ ...ended, queue: undefined }));
}

export function withQueueOnRecord(context: { fleet?: Fleet }, desk: Store, run: Run): Run {
  if (run.end || run.board) return run;
  requireItsQueue(context, run);

  const queue = context.fleet?.address;
  return queue === run.queue ? run : updateRun(desk, run.id, (current) => ({ ...current, queue }));
}
