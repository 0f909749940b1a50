import { Refusal } from "../../base/refusal.ts";
import { claimLockFile, updateJob } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { wakeWorkers } from "../../engine/records/markers.ts";
import { readRun, requireOwn, runLockFile, updateRun } from "../../engine/records/run.ts";
import { retried } from "../../engine/runs/control.ts";
import { withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { boardJob, currentJob, idField } from "./subject.ts";

export default defineCommand({
  input: { id: idField, instructions: field.optionalPositional("More to tell whoever does it") },
  examples: ['deskmoot board retry run-3f9a01bc.item "The database is up again"'],
  details: "The jobs that it had blocked wait for it again.",

  async run({ id: given, instructions }, context) {
    const desk = await context.desk({ orEmpty: true });
    const { id, root: runId } = boardJob(desk, given);
    requireOwn(desk, readRun(desk, runId));
    requireRetriable(desk, currentJob(desk, id));

    // The claim's lock first: a worker may still be winding a cancelled job down.
    await withLock(claimLockFile(desk, id), () =>
      withLock(runLockFile(desk, runId), async () => {
        updateJob(desk, id, (job) => retried(job, instructions));
        updateRun(desk, runId, (current) => ({ ...current, ended_at: undefined, end: undefined }));
      }),
    );
    wakeWorkers(desk, runId);
    return currentJob(desk, id);
  },

  text: ({ id, state }) => `${id} is on the board again, and is ${state}.`,
});

function requireRetriable(desk: Store, job: Job): void {
  const hasFailed = job.state === "failed" || job.state === "cancelled";
  // An earlier retry may have been killed before it opened the run.
  const isStranded = job.state === "ready" && readRun(desk, job.root).end !== undefined;
  if (!job.superseded && (hasFailed || isStranded)) return;

  const state = job.superseded ? "no longer part of its workflow" : job.state;
  throw new Refusal("not-failed", `Job ${job.id} is ${state}, so it cannot be retried.`, {
    hint: job.state === "blocked" ? `Retry what it needs: ${job.needs.join(", ")}.` : "deskmoot board list",
  });
}
