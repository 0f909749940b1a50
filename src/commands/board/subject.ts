import { Refusal, UsageError } from "../../base/refusal.ts";
import { namedJob, readJob, withCurrentStates } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Store } from "../../store/store.ts";
import { field } from "../call/fields.ts";

export const idField = field.positional("The job's id, as the board shows it");
export const claimerField = field.actor("Your name on the board", { required: true });

export function boardJob(desk: Store, id: string): Job {
  const job = namedJob(desk, id);
  if (job.board) return job;
  throw new Refusal("not-on-board", `Job ${job.id} belongs to its run, not to the board's workers.`, {
    hint: `Use deskmoot job cancel ${job.id} or deskmoot resume ${job.root}, or run its workflow with --board.`,
  });
}

export function currentJob(desk: Store, id: string): Job {
  const job = readJob(desk, id);
  return withCurrentStates(desk, [job])[0] ?? job;
}

export function requireClaimer(by: string): string {
  if (by.trim() !== "") return by.trim();
  throw new UsageError("The name in --by is empty.");
}
