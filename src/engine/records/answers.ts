import { readFileSync } from "node:fs";
import { START_LEFT_OUT } from "../../agents/runtimes/command.ts";
import { LONGEST_ANSWER } from "../../agents/transcript.ts";
import { Refusal } from "../../base/refusal.ts";
import { outputFile, outputSize, outputTail } from "../../process/state.ts";
import { LARGEST_LOG_BYTES } from "../../process/trim.ts";
import type { Store } from "../../store/store.ts";
import { attemptFolder, readJob } from "./job.ts";
import type { Job } from "./job-schema.ts";
import type { Run } from "./run.ts";

const PASSED_ON_MB = 64;
const PASSED_ON_BYTES = PASSED_ON_MB * 1024 * 1024;
const KEPT_END_BYTES = LARGEST_LOG_BYTES / 4;
const TASK_FLOWS = ["deliver", "review"];

/** Whether an answer must stay whole, for a person or a later job. A task's driver and reviewers only give results. */
export function isPassedOn({ run }: { run: Pick<Run, "flow"> }, bytes: number): boolean {
  return !TASK_FLOWS.includes(run.flow) && bytes <= PASSED_ON_BYTES;
}

/** A program's stdout as its job's record keeps it. Of a long one that is the end, and `whole_bytes` says so. */
export function printedAnswer(work: { run: Pick<Run, "flow">; folder: string }): {
  answer: string;
  whole_bytes?: number;
} {
  const { folder } = work;
  const bytes = outputSize(folder, "stdout");
  const [longest, kept] = isPassedOn(work, bytes)
    ? [LONGEST_ANSWER, LONGEST_ANSWER]
    : [LARGEST_LOG_BYTES, KEPT_END_BYTES];
  if (bytes <= longest) return { answer: outputTail(folder, "stdout", bytes) };
  return { answer: START_LEFT_OUT + outputTail(folder, "stdout", kept), whole_bytes: bytes };
}

/** All that a job answered, or why it has no answer. It refuses rather than give a part. */
export function wholeAnswer(desk: Store, job: Job): string {
  if (job.state !== "done")
    return `${job.name} gave no result: ${job.failure?.message ?? `it is ${job.state}.`}`;

  const { answer, summary, whole_bytes } = job.result ?? {};
  if (whole_bytes === undefined) return answer ?? summary ?? "";
  if (job.carried_from) return wholeAnswer(desk, readJob(desk, job.carried_from));
  requirePassable(`The result of ${job.name} is`, whole_bytes);

  const folder = attemptFolder(desk, job.id, job.attempts.length);
  if (outputSize(folder, "stdout") === whole_bytes) return readFileSync(outputFile(folder, "stdout"), "utf8");
  throw new Refusal(
    "result-cut",
    `The result of ${job.name} was too long for its record, and this machine does not have all of it.`,
    { hint: `Go on where ${job.name} ran, or have it run again.` },
  );
}

/** `subject` begins the sentence, as in "The result of plan is". */
export function requirePassable(subject: string, bytes: number): void {
  if (bytes <= PASSED_ON_BYTES) return;
  throw new Refusal(
    "too-large",
    `${subject} ${bytes.toLocaleString("en-US")} bytes, and a job can be given at most ${PASSED_ON_MB} MB.`,
    { hint: "Write the data to a file, and pass on its path." },
  );
}
