import { plural } from "../base/wording.ts";
import { type Action, describeResult } from "./action.ts";
import { isJudging } from "./records/agent-job.ts";
import type { JobRow } from "./records/job.ts";
import { agentResultOf, exitOf } from "./records/job-schema.ts";
import { describeExit } from "./shell.ts";

const SETBACKS = ["changes_requested", "blocked", "failed"];

/** How a job ended, in a few words. */
export function gistOf(job: JobRow, action: Action): string {
  const { state, result, failure } = job;
  if (action.runsChild && failure && !result) return failure.message;
  if (!result) return state === "ready" ? "interrupted" : state;

  const exit = exitOf(job);
  if (exit) return exit.exit_status === 0 ? (result.summary ?? "passed") : describeExit(exit);
  if (result.delivery?.refusal) return "the commit was refused";

  const { gist } = describeResult(action, job);
  if (gist !== undefined) return gist;

  const decision = agentResultOf(job)?.decision;
  if (isJudging(job.action) || decision === "blocked") {
    return [decision?.replace("_", " "), result.summary].filter(Boolean).join(". ");
  }

  const changed = result.delivery?.files.length;
  return changed === undefined ? (result.summary ?? "") : `${plural(changed, "file")} changed`;
}

/** A red check and a returned review are `done` too. */
export function wentWell(job: JobRow, action: Action): boolean {
  if (job.state !== "done" || !job.result) return false;

  const setback =
    exitOf(job)?.exit_status || job.result.delivery?.refusal || describeResult(action, job).isSetback;
  return !setback && !SETBACKS.includes(agentResultOf(job)?.decision ?? "");
}
