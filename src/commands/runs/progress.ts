import type { Job } from "../../jobs/job-schema.ts";
import { describeExit } from "../../jobs/shell.ts";
import type { Reporter } from "../../jobs/work.ts";
import type { Context } from "../context.ts";
import { oneLine } from "../view/layout.ts";

const GIST_WIDTH = 100;
const SETBACKS = ["changes_requested", "blocked", "failed"];

/** Shows a runner's jobs as live steps. */
export function progressReporter(context: Context): Reporter {
  const starts = new Map<string, number>();
  const noticed = new Set<string>();
  const show = (job: Job, detail?: string): void => {
    const startedAt = starts.get(job.id) ?? Date.now();
    starts.set(job.id, startedAt);
    context.progress.update(job.id, { label: labelOf(job), detail, startedAt });
  };

  return {
    started: show,
    activity: show,
    ended(job) {
      starts.delete(job.id);
      const gist = oneLine(gistOf(job), GIST_WIDTH);
      context.progress.finish(job.id, {
        ok: wentWell(job),
        text: gist ? `${labelOf(job)}: ${gist}` : labelOf(job),
      });
    },
    notice(text) {
      if (!noticed.has(text)) context.note(text);
      noticed.add(text);
    },
  };
}

function labelOf({ name, agent, command }: Job): string {
  const actor = agent ?? command;
  return actor === undefined ? name : `${name} (${oneLine(actor, 50)})`;
}

function wentWell({ state, result }: Job): boolean {
  if (state !== "done" || !result) return false;
  const setback =
    result.exit_status || result.conflicts || result.delivery?.refusal || result.landing === "blocked";
  return !setback && !SETBACKS.includes(result.decision ?? "");
}

export function gistOf({ state, action, result }: Pick<Job, "state" | "action" | "result">): string {
  if (!result) return state === "ready" ? "interrupted" : state;
  if (result.exit_status !== undefined) return result.exit_status === 0 ? "passed" : describeExit(result);
  if (result.delivery?.refusal) return "the commit was refused";
  if (result.conflicts) return `conflicts in ${result.conflicts.join(", ")}`;
  if (result.landing === "stale") return "the target moved, so the merge is built again";
  if (action === "review" || result.decision === "blocked") {
    return [result.decision?.replace("_", " "), result.summary].filter(Boolean).join(". ");
  }

  const changed = result.delivery?.files.length;
  return changed === undefined
    ? (result.summary ?? "")
    : `${changed} ${changed === 1 ? "file" : "files"} changed`;
}
