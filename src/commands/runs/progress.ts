import type { Job } from "../../jobs/job-schema.ts";
import { describeExit } from "../../jobs/shell.ts";
import type { Reporter } from "../../jobs/work.ts";
import type { Context } from "../context.ts";
import { oneLine } from "../view/layout.ts";

const GIST_WIDTH = 100;
const SETBACKS = ["changes_requested", "blocked", "failed"];

// Past this many jobs, those that end well and quickly are only counted.
const LISTED_JOBS = 100;
const QUICK_MS = 2000;
const TALLY_EVERY_MS = 2000;

/** Shows a runner's jobs as live steps. */
export function progressReporter(context: Context): Reporter {
  const steps = new Map<string, { startedAt: number; heldBack?: NodeJS.Timeout }>();
  const noticed = new Set<string>();
  const tally = { started: 0, ended: 0, toldAt: Date.now() };

  const show = (job: Job, detail?: string): void => {
    const step = steps.get(job.id);
    if (!step || step.heldBack) return;
    context.progress.update(job.id, { label: labelOf(job), detail, startedAt: step.startedAt });
  };

  const tellTally = (): void => {
    if (Date.now() - tally.toldAt < TALLY_EVERY_MS) return;
    tally.toldAt = Date.now();
    context.note(`… ${tally.ended} jobs have ended`);
  };

  return {
    started(job) {
      const startedAt = Date.now();
      const reveal = (): void => {
        steps.set(job.id, { startedAt });
        show(job);
      };
      if (++tally.started <= LISTED_JOBS) reveal();
      else steps.set(job.id, { startedAt, heldBack: setTimeout(reveal, QUICK_MS).unref() });
    },
    activity: show,
    ended(job) {
      const heldBack = steps.get(job.id)?.heldBack;
      clearTimeout(heldBack);
      steps.delete(job.id);
      tally.ended++;

      const ok = wentWell(job);
      if (heldBack && ok) return tellTally();
      const gist = oneLine(gistOf(job), GIST_WIDTH);
      context.progress.finish(job.id, { ok, text: gist ? `${labelOf(job)}: ${gist}` : labelOf(job) });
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
