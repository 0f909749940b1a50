import { plural } from "../base/wording.ts";
import type { Job } from "./records/job-schema.ts";
import { describeExit } from "../process/shell.ts";

export function gistOf(job: Pick<Job, "state" | "action" | "result" | "failure">): string {
  const { state, action, result, failure } = job;
  if (action === "deliver" && failure) return failure.message;
  if (!result) return state === "ready" ? "interrupted" : state;
  if (result.exit_status !== undefined) {
    return result.exit_status === 0 ? (result.summary ?? "passed") : describeExit(result);
  }
  if (result.delivery?.refusal) return "the commit was refused";
  if (result.conflicts) return `conflicts in ${result.conflicts.join(", ")}`;
  if (result.landing === "stale") return "the target or the queue changed, so the merge is built again";
  if (result.landing === "returned") return "the merge is red on what has landed";
  if (action === "review" || result.decision === "blocked") {
    return [result.decision?.replace("_", " "), result.summary].filter(Boolean).join(". ");
  }

  const changed = result.delivery?.files.length;
  return changed === undefined ? (result.summary ?? "") : `${plural(changed, "file")} changed`;
}
