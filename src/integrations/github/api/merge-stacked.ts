import { setTimeout as sleep } from "node:timers/promises";
import { statusOf } from "./failures.ts";
import type { Connection } from "./transport.ts";
import type { MergeResult } from "./types.ts";

const ROUTE = "/repos/{owner}/{repo}/pulls/{pull_number}/merge-async";
const POLL_MS = 1000;
const MOST_POLLS = 60;

interface Progress {
  status: "pending" | "merged" | "enqueued" | "failed";
  details: { message: string; uuid?: string; sha?: string };
}

/** A pull request in a stack is merged, or put into the queue, only through this endpoint. */
export async function mergeStacked(
  octokit: Connection,
  pull: { owner: string; repo: string; pull_number: number },
  fields: Record<string, string | undefined>,
  signal: AbortSignal | undefined,
): Promise<MergeResult> {
  let progress: Progress;
  try {
    progress = (await octokit.request(`PUT ${ROUTE}`, { ...pull, ...fields })).data;
  } catch (error) {
    if (statusOf(error) === 409) return { outcome: "under-way", reason: "A merge is under way." };
    if (statusOf(error) !== 400) throw error;
    return { outcome: "not-mergeable", reason: (error as Error).message };
  }

  const { uuid } = progress.details;
  for (let polls = 0; progress.status === "pending" && polls < MOST_POLLS; polls++) {
    await sleep(POLL_MS, undefined, { signal });
    progress = (await octokit.request(`GET ${ROUTE}/{uuid}`, { ...pull, uuid })).data;
  }

  const { status, details } = progress;
  if (status === "merged" && details.sha) return { outcome: "merged", commit: details.sha };
  if (status === "enqueued") return { outcome: "queued" };
  return { outcome: status === "failed" ? "not-mergeable" : "under-way", reason: details.message };
}
