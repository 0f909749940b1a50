import { basename } from "node:path";
import { rememberRunSecrets } from "../../../../engine/known-secrets.ts";
import { isOver, readJob, runIdOf } from "../../../../engine/records/job.ts";
import type { Job } from "../../../../engine/records/job-schema.ts";
import { type Run, readRun } from "../../../../engine/records/run.ts";
import { logsOf } from "../../../../features/history/log-reader.ts";
import { processState } from "../../../../process/state.ts";
import { machineId } from "../../../../store/machine.ts";
import type { Store } from "../../../../store/store.ts";
import { defineQuery, param } from "../query.ts";
import { agentEntries, plainEntries } from "./log-entries.ts";
import { logStats, readPiece } from "./log-piece.ts";

/**
 * One piece of one stream of one of a job's processes; by default, the end of the latest. `step` only picks
 * among the folders that are found, and no field of a record goes into a path.
 */
export const log = defineQuery({
  input: {
    id: param.required(),
    step: param.text(),
    stream: param.choice(["stdout", "stderr"]),
    raw: param.text(),
    /** The `source` of the piece that `after` or `before` goes on from. */
    source: param.text(),
    after: param.position(),
    before: param.position(),
  },

  run({ id, after, before, ...asked }, { desk, context }) {
    const job = { ...readJob(desk, id), id };
    const run = readRun(desk, runIdOf(id));
    rememberRunSecrets(run, context.env);
    const steps = logsOf(desk, [job]).map(({ step, folder }) => ({
      key: basename(folder),
      name: step,
      folder,
      stdout: logStats(folder, "stdout")?.size ?? 0,
      stderr: logStats(folder, "stderr")?.size ?? 0,
    }));
    const listed = steps.map(({ folder: _folder, ...step }) => step);

    const step =
      steps.find(({ key }) => key === asked.step) ??
      steps.findLast(({ key }) => /^\d+$/.test(key)) ??
      steps.at(-1);
    if (!step) return { steps: listed, absence: absenceOf(desk, job, run) };

    const stream = asked.stream ?? (step.stdout === 0 && step.stderr > 0 ? "stderr" : "stdout");
    const growing = processState(step.folder) === "alive";
    const place = `${step.key}/${stream}/`;
    const file = asked.source?.startsWith(place) ? asked.source.slice(place.length) : undefined;
    const { text, file: read, ...piece } = readPiece(step.folder, stream, { file, after, before }, growing);

    const events = stream === "stdout" && job.attempts[Number(step.key) - 1]?.agent !== undefined;
    const entries = events && !asked.raw ? agentEntries(text) : plainEntries(text);
    return {
      steps: listed,
      shown: { step: step.key, stream, events, growing },
      piece: { ...piece, source: place + read, entries },
    };
  },
});

function absenceOf(desk: Store, job: Job, run: Run): string {
  if (job.outside) return "This job records work done outside Deskmoot, so there is no log.";
  if (job.carried_from) return `Its result was carried over from ${job.carried_from}, which has the log.`;
  if (job.attempts.length === 0) {
    return isOver(job)
      ? "This job started no program, so there is no log."
      : "This job has started no program yet.";
  }

  const machine = job.claimed?.machine ?? run.machine;
  if (machine !== machineId(desk)) return `The log is on the machine that ran this job (${machine}).`;
  return isOver(job)
    ? "The log was cleared from this machine."
    : "This job has no output on this machine yet.";
}
