import { lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { OBJECT_ID } from "../../base/names.ts";
import { isWithin } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { FolderSchema } from "../../desk/projects/project.ts";
import { JobSchema, ResultSchema } from "../../engine/records/job-schema.ts";
import { AttemptSchema, FailureSchema, type LeftOut } from "../../engine/records/result.ts";
import type { Work } from "../../engine/work.ts";
import { leftOutNotice } from "../../engine/workspaces/left-out.ts";
import { tryStat } from "../../store/files.ts";

const text = v.optional(v.string());
const texts = v.array(v.string());
const CommitSchema = v.pipe(v.string(), v.regex(OBJECT_ID));
const IdSchema = v.pipe(v.string(), v.uuid());

/** The most that a receipt carries of one log: its end. */
export const LOG_BYTES = 1024 * 1024;

export const LARGE_INPUTS_HINT = "Commit large inputs as files, which travel through Git.";

/** One job, with all that a worker needs to run it without the Desk. */
export const PayloadSchema = v.object({
  schema: v.literal("deskmoot/parcel/v1"),
  /** Also the id of the queue's job. */
  id: IdSchema,
  /** Absent if the job is in no project. */
  project: text,
  /**
   * Ready, with no needs, attempts or `code`, and a prompt of plain text. Its place is a branch, a commit or
   * absent. A branch's `worktree` is empty, for the worker to choose.
   */
  job: JobSchema,
  /** How the project's worktrees are made ready, and what its agents may run. */
  policy: v.object({
    folder: v.optional(FolderSchema),
    copy: texts,
    setup: texts,
    teardown: texts,
    check: texts,
    allow: texts,
  }),
  /** Present if the job has a place. */
  code: v.optional(
    v.object({
      /** Every commit that the job names. Each is on the remote at `sentRef`. */
      commits: v.array(CommitSchema),
      /** For a writer: where its branch stands, and where its target does. */
      head: v.optional(CommitSchema),
      target: v.optional(CommitSchema),
    }),
  ),
  /** What is left of the run's `--max-cost`, in dollars. */
  max_cost: v.optional(v.number()),
});

const LogsSchema = v.object({ stdout: v.string(), stderr: v.string() });

/** How a payload's job ended. It has a result or a failure. */
export const ReceiptSchema = v.object({
  schema: v.literal("deskmoot/receipt/v1"),
  worker: v.string(),
  /** `answer` is the whole answer. */
  result: v.optional(ResultSchema),
  failure: v.optional(FailureSchema),
  attempts: v.array(AttemptSchema),
  /** By the name of the process's folder: `1` for the first attempt, and so on. */
  logs: v.record(v.pipe(v.string(), v.regex(/^\w[\w-]*$/)), LogsSchema),
  notices: texts,
  /** What a writer wrote that no commit holds, in base64. A file that did not fit has no content. */
  left_out: v.optional(v.array(v.object({ path: v.string(), content: text }))),
  /** Where a writer moved its branch, even if it failed. The commit is on the remote at `returnedRef`. */
  returned: v.optional(v.object({ commit: CommitSchema, delivery: v.pipe(v.string(), v.regex(/^[\w-]+$/)) })),
});

export type Payload = v.InferOutput<typeof PayloadSchema>;
export type Receipt = v.InferOutput<typeof ReceiptSchema>;

/** Every ref of a payload on the project's remote is under this one. The runner deletes them. */
export function payloadRefs(payload: string): string {
  return `refs/deskmoot/parcels/${payload}`;
}

export function sentRef(payload: string, commit: string): string {
  return `${payloadRefs(payload)}/sent/${commit}`;
}

/** Each delivery has a ref of its own, so a worker that lost its claim overwrites nothing. */
export function returnedRef(payload: string, delivery: string): string {
  return `${payloadRefs(payload)}/returned/${delivery}`;
}

/** The agent in the route of a check or a command. An agent's job is routed by its portfolio id. */
export const NO_AGENT = "";

const MOST_BYTES = 2 * 1024 * 1024;

/** A worker's copies of left-out files, as a receipt carries them. */
export function packLeftOut({ paths, copy }: LeftOut): Receipt["left_out"] {
  let room = MOST_BYTES;
  return paths.map((path) => {
    const stats = tryStat(join(copy, path), lstatSync);
    if (!stats?.isFile() || stats.size > room) return { path };
    room -= stats.size;
    return { path, content: readFileSync(join(copy, path), "base64") };
  });
}

/** Where this machine keeps them. */
export function leftOutOf({ desk }: Work, payload: string, { left_out }: Receipt): LeftOut | undefined {
  return left_out && { paths: left_out.map(({ path }) => path), copy: desk.local("left-out", payload) };
}

export function unpackLeftOut(work: Work, payload: string, receipt: Receipt): void {
  const here = leftOutOf(work, payload, receipt);
  if (!here) return;

  const uncopied: string[] = [];
  for (const { path, content } of receipt.left_out ?? []) {
    const file = join(here.copy, path);
    const isCopied = content !== undefined && isWithin(here.copy, dirname(file)) && write(file, content);
    if (!isCopied) uncopied.push(path);
  }
  work.notice(leftOutNotice(here, uncopied));
}

function write(file: string, content: string): boolean | undefined {
  return unlessSystemError(() => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, "base64");
    return true;
  });
}
