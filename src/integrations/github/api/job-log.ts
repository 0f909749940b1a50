import { stripVTControlCharacters } from "node:util";
import { mask } from "../../../base/secrets/mask.ts";
import type { Connection } from "./transport.ts";

const KEPT_CHARACTERS = 1_000_000;
const TOLD_CHARACTERS = 6000;
const DOWNLOAD_DEADLINE_MS = 60_000;

/** The end of an Actions job's log. Empty if it has expired or cannot be had, since the annotations still tell. */
export async function jobLog(
  octokit: Connection,
  job: { owner: string; repo: string; job_id: number },
  signal: AbortSignal | undefined,
): Promise<string> {
  try {
    const route = "GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs";
    const { headers, data } = await octokit.request(route, { ...job, request: { redirect: "manual" } });
    return tellingEnd(headers.location ? await downloadEnd(headers.location, signal) : String(data));
  } catch {
    signal?.throwIfAborted();
    return "";
  }
}

/** The address is signed and on another host, so no token goes with it. A log can be larger than the memory. */
async function downloadEnd(url: string, signal: AbortSignal | undefined): Promise<string> {
  const late = new AbortController();
  const deadline = setTimeout(() => late.abort(), DOWNLOAD_DEADLINE_MS);
  try {
    const response = await fetch(url, {
      signal: AbortSignal.any([late.signal, ...(signal ? [signal] : [])]),
    });
    if (!response.ok || !response.body) return "";

    let end = "";
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      end = (end + text).slice(-KEPT_CHARACTERS);
    }
    return end;
  } finally {
    clearTimeout(deadline);
  }
}

/** What leads up to the last error. The steps that clean up after it can fill pages. */
function tellingEnd(log: string): string {
  const lines = stripVTControlCharacters(log)
    .split(/\r?\n/)
    .map((line) => line.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/, ""));
  const lastError = lines.findLastIndex((line) => line.startsWith("##[error]"));
  const told = lastError < 0 ? lines : lines.slice(0, lastError + 1);

  // Masked before it is cut, as half a secret would not be recognised.
  const text = mask(told.join("\n")).trim();
  return text.length > TOLD_CHARACTERS ? text.slice(-TOLD_CHARACTERS).replace(/^.*\n/, "") : text;
}
