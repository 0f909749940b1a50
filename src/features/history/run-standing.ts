import { describeFindings } from "../../agents/result.ts";
import { unlessRefused } from "../../base/refusal.ts";
import { short } from "../../base/wording.ts";
import { findTask, isFinished, type Task, taskName } from "../../desk/tasks/task.ts";
import { type RunRow, readRun } from "../../engine/records/run.ts";
import type { Registry } from "../../engine/registry.ts";
import { loadReports } from "../../engine/report.ts";
import { type RunState, runState } from "../../engine/runs/control.ts";
import type { Store } from "../../store/store.ts";

/** The flows whose last word may be a verdict. The others' reports are dear, and say nothing here. */
const JUDGING_FLOWS = ["orchestra", "review"];
/** The flows that hold their task, and so can lose it to a later run. */
const HOLDING_FLOWS = ["deliver", "orchestra"];
/** Such a run is about a task that has moved on already. */
export const CLOSING_FLOWS = ["discard", "revert"];

const WAITING: RunState[] = ["ready", "paused", "failed", "interrupted"];
const DECISIONS = ["approved", "changes_requested", "blocked"] as const;

/** What has happened since a run stopped, so that its own ending no longer says how things stand. */
export interface Sequel {
  kind: "landed" | "finished" | "discarded" | "replaced" | "returned" | "shut";
  text: string;
}

/** The run's last word, which for a panel is that of all its members and not the coordinator's. */
export interface RunVerdict {
  decision: (typeof DECISIONS)[number];
  summary: string | null;
  findings: string[];
}

export interface RunStanding {
  /** How the run itself ended, or that it has not. */
  state: RunState;
  /** What is true now: the sequel, else the verdict of a run that is done, else the state. */
  standing: RunState | Sequel["kind"] | RunVerdict["decision"];
  sequel: Sequel | null;
  verdict: RunVerdict | null;
}

/** As far as the records tell. Whether a ready run's gate is still open takes Git, and `presentRun` adds it. */
export async function runStandingOf(desk: Store, registry: Registry, run: RunRow): Promise<RunStanding> {
  const state = runState(desk, run);
  const asksForMore = WAITING.includes(state) || (state === "done" && run.end?.hint !== undefined);
  const sequel = asksForMore ? sequelOf(desk, run, state) : undefined;
  const verdict = await runVerdictOf(desk, registry, run);

  const decided = state === "done" ? verdict?.decision : undefined;
  return {
    state,
    standing: sequel?.kind ?? decided ?? state,
    sequel: sequel ?? null,
    verdict: verdict ?? null,
  };
}

export function taskOfRun(desk: Store, { project, task }: RunRow): Task | undefined {
  return project && task ? unlessRefused(() => findTask(desk, project, task)) : undefined;
}

function sequelOf(desk: Store, run: RunRow, state: RunState): Sequel | undefined {
  const task = CLOSING_FLOWS.includes(run.flow) ? undefined : taskOfRun(desk, run);
  if (!task) return undefined;

  const name = taskName(task);
  const holder = HOLDING_FLOWS.includes(run.flow) && task.run?.root !== run.id ? task.run?.root : undefined;
  if (task.discarded) return { kind: "discarded", text: `Task ${name} has since been discarded.` };
  if (task.landed) {
    const text = `Task ${name} has since landed on ${task.landed.target} as ${short(task.landed.commit)}.`;
    return { kind: holder && state !== "ready" && state !== "done" ? "replaced" : "landed", text };
  }
  if (isFinished(task)) return { kind: "finished", text: `Task ${name} is now ${task.status}.` };
  if (holder) return { kind: "replaced", text: `Run ${holder} has since taken ${name} over.` };

  if (state !== "ready") return undefined;
  if (task.blocker) return { kind: "shut", text: `Task ${name} is blocked: ${task.blocker}` };
  if (task.status !== "review") return { kind: "returned", text: `Task ${name} has since been sent back.` };
  return undefined;
}

async function runVerdictOf(desk: Store, registry: Registry, run: RunRow): Promise<RunVerdict | undefined> {
  if (!run.end || run.end.outcome === "paused" || !JUDGING_FLOWS.includes(run.flow)) return undefined;

  const reportRun = await loadReports(registry);
  const report = unlessRefused(() => reportRun(desk, readRun(desk, run.id)));
  const decision = DECISIONS.find((each) => each === report?.decision);
  return (
    decision && {
      decision,
      summary: report?.summary ?? null,
      findings: describeFindings(report?.findings ?? []),
    }
  );
}
