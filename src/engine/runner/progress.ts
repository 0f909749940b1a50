import { oneLine } from "../../base/columns.ts";
import { createView } from "../../base/view.ts";
import { onceEach, plural } from "../../base/wording.ts";
import type { Store } from "../../store/store.ts";
import { type Action, describeResult } from "../action.ts";
import { watchSteps, withoutFolder } from "../agent-jobs/attempt-events.ts";
import type { Context, ProgressStep } from "../context.ts";
import { describeExit } from "../programs/shell.ts";
import { isJudging } from "../records/agent-job.ts";
import { type JobRow, listJobs } from "../records/job.ts";
import { agentResultOf, commandOf, exitOf, type Job } from "../records/job-schema.ts";
import { type Subtree, subtreesOf } from "../records/subtrees.ts";
import { describeCost, timeAtWork, totalUsage, workSpan } from "../records/usage.ts";
import { isSetback, verdictOf } from "../verdict.ts";
import type { Reporter } from "../work.ts";

interface Ancestor {
  job: JobRow;
  subtree: Subtree | undefined;
  readAt: number;
}

/** The delegation trees that a runner works on, as they stood when last read. */
class Ancestry {
  private readonly known = new Map<string, Ancestor>();

  constructor(private readonly desk: Store) {}

  /** From the records, since earlier runners may have done part of the tree. */
  reread(runId: string): void {
    const { rows } = listJobs(this.desk, runId);
    const subtrees = subtreesOf(rows);
    const readAt = Date.now();
    for (const job of rows) this.known.set(job.id, { job, subtree: subtrees.get(job.id), readAt });
  }

  /** The topmost first. */
  above({ parent }: Pick<JobRow, "parent">): Ancestor[] {
    const ids = new Set(parent === undefined ? [] : [parent]);
    // A set's iterator also visits what is added on the way, and each id only once.
    for (const id of ids) ids.add(this.known.get(id)?.job.parent ?? id);
    return [...ids].reverse().flatMap((id) => this.known.get(id) ?? []);
  }
}

interface Step {
  startedAt: number;
  heldBack?: NodeJS.Timeout;
  redraw?(): void;
  recentOf?(job: Job): string[];
}

const GIST_WIDTH = 100;

// Past this many jobs, those that end well and quickly are only counted.
const LISTED_JOBS = 100;
const QUICK_MS = 2000;
const TALLY_EVERY_MS = 2000;

/** Shows a runner's jobs as live steps. */
export function progressReporter(context: Context, desk: Store): Reporter {
  const steps = new Map<string, Step>();
  const ancestry = new Ancestry(desk);
  const tally = { started: 0, ended: 0, toldAt: Date.now() };

  const show = (job: Job, detail?: string): void => {
    const step = steps.get(job.id);
    if (!step || step.heldBack) return;

    const under = groupsAbove(job, ancestry);
    step.recentOf ??= watchSteps(desk, context.env);
    context.progress.update(job.id, {
      label: labelOf(job),
      detail: detail && withoutFolder(job, detail),
      recent: () => step.recentOf?.(job) ?? [],
      startedAt: step.startedAt,
      under,
    });
    step.redraw = () => show(job, detail);
  };

  const rereadTree = ({ parent, root: runId }: Job): void => {
    if (parent === undefined) return;
    ancestry.reread(runId);
    for (const { redraw } of steps.values()) redraw?.();
  };

  const tellTally = (): void => {
    if (Date.now() - tally.toldAt < TALLY_EVERY_MS) return;
    tally.toldAt = Date.now();
    context.note(`… ${tally.ended} jobs have ended`);
  };

  return {
    started(job, action) {
      if (action.runsChild || action.onlyWaits || action.isInternal) return;
      rereadTree(job);
      const startedAt = Date.now();
      const reveal = (): void => {
        steps.set(job.id, { startedAt });
        show(job);
      };
      if (++tally.started <= LISTED_JOBS) reveal();
      else steps.set(job.id, { startedAt, heldBack: setTimeout(reveal, QUICK_MS).unref() });
    },
    activity: show,
    ended(job, action) {
      if ((action.onlyWaits || action.isInternal) && !job.failure) return;
      const heldBack = steps.get(job.id)?.heldBack;
      clearTimeout(heldBack);
      steps.delete(job.id);
      tally.ended++;
      rereadTree(job);

      const ok = wentWell(job, action);
      if (heldBack && ok) return tellTally();
      const gist = oneLine(gistOf(job, action), GIST_WIDTH);
      const indent = "  ".repeat(ancestry.above(job).length);
      const text = `${indent}${labelOf(job)}${gist && `: ${gist}`}${effortInTree(job)}`;
      context.progress.finish(job.id, { ok, text });
    },
    notice: onceEach(context.note),
  };
}

function groupsAbove(child: Job, ancestry: Ancestry): ProgressStep["under"] {
  return ancestry.above(child).map(({ job, subtree, readAt }) => ({
    key: job.id,
    label: labelOf(job),
    detail: subtree && [`${subtree.jobs} jobs`, describeCost(subtree.usage)].filter(Boolean).join(" · "),
    // So that the time shown goes on from the subtree's time at work, which leaves pauses out.
    startedAt: readAt - (subtree?.duration_ms ?? 0),
  }));
}

function effortInTree(job: Job): string {
  const span = (job.parent !== undefined || agentResultOf(job)?.delegations?.length) && workSpan(job);
  if (!span) return "";

  const figures = [createView().duration(timeAtWork([job])), describeCost(totalUsage([job]))];
  return ` · ${figures.filter(Boolean).join(" · ")}`;
}

function labelOf(job: JobRow): string {
  const { name } = job;
  const actor = job.agent ?? commandOf(job);
  return actor === undefined ? name : `${name} (${oneLine(actor, 50)})`;
}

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
  if (job.ranks) return [verdictOf(job, action), result.summary].filter(Boolean).join(". ");
  if (isJudging(job.action) || decision === "blocked") {
    return [decision?.replace("_", " "), result.summary].filter(Boolean).join(". ");
  }

  const changed = result.delivery?.own_files ?? result.delivery?.files.length;
  if (changed === 0) return "nothing changed";
  return changed === undefined ? (result.summary ?? "") : `${plural(changed, "file")} changed`;
}

/** A red check and a returned review are `done` too. */
function wentWell(job: JobRow, action: Action): boolean {
  return job.state === "done" && job.result !== undefined && !isSetback(verdictOf(job, action));
}
