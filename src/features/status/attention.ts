import { Refusal } from "../../base/refusal.ts";
import { isDesk } from "../../desk/locate.ts";
import { findPortfolio, PORTFOLIO_FILE } from "../../desk/portfolio.ts";
import { readSettings, SETTINGS_FILE } from "../../desk/settings.ts";
import { isLive, type TaskRow } from "../../desk/tasks/task.ts";
import type { RunRow } from "../../engine/records/run.ts";
import type { RunState } from "../../engine/runs/control.ts";
import type { Listing } from "../../store/listing.ts";
import { BrokenRecord } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import { BACKLOG_FLOW } from "../backlog/flow/options.ts";
import { listConflicts } from "../sync/conflict.ts";
import { UNSTARTED } from "../workflows/flow/options.ts";
import { nextCommand } from "./task-summary.ts";

/** Most pressing first. */
export const CONCERN_KINDS = [
  "conflict",
  "paused",
  "failed",
  "interrupted",
  "ready",
  "unmerged",
  "shut",
  "blocked",
  "review",
  "seat-blocked",
  "waiting",
  "seat-unverified",
  "unassigned",
  "mail-waiting",
  "owed",
  "unreadable",
] as const;

/** Something that waits for a person. */
export interface Concern {
  kind: (typeof CONCERN_KINDS)[number];
  /** A task's name, a run's or message's id, a branch, or a file's path. */
  subject: string;
  title: string | null;
  run: string | null;
  reason: string | null;
  next: string;
  /** It is only work that has not begun, which holds nobody up. */
  backlog?: true;
}

export interface RunToReport {
  run: RunRow;
  state: RunState;
}

export function subjectOf(run: RunRow): string {
  return run.task ? `${run.project}/${run.task}` : run.id;
}

export function runConcerns(runs: RunToReport[], taskOf: (name: string) => TaskRow | undefined): Concern[] {
  // A project's next backlog accounts for all that the one before it left.
  const backlogs = runs.filter(({ run }) => run.flow === BACKLOG_FLOW);
  const latest = new Map(backlogs.map(({ run }) => [run.project, run.id]));
  const isPast = ({ run }: RunToReport): boolean =>
    run.flow === BACKLOG_FLOW && run.end !== undefined && latest.get(run.project) !== run.id;

  const current = runs.filter((run) => !isPast(run));
  return current.flatMap((run) => runConcern(run, taskOf(subjectOf(run.run))) ?? []);
}

export function mostPressingFirst(concerns: Concern[]): Concern[] {
  return CONCERN_KINDS.flatMap((kind) => concerns.filter((concern) => concern.kind === kind));
}

function runConcern({ run, state }: RunToReport, task: TaskRow | undefined): Concern | undefined {
  const kind = CONCERN_KINDS.find((each) => each === state);
  const next = nextCommand(run, state);
  if (!kind || !next || !stillMatters(run, task)) return undefined;
  // A person has sent it back or blocked it since.
  if (kind === "ready" && task && (task.status !== "review" || task.blocker)) return undefined;

  const reason = run.end?.reason ?? null;
  return { kind, subject: subjectOf(run), title: task?.title ?? run.title, run: run.id, reason, next };
}

function stillMatters(run: RunRow, task: TaskRow | undefined): boolean {
  if (run.end?.aborted) return false;
  // A workflow that was reset waits for nobody.
  if (!run.task) return run.end?.question !== UNSTARTED;
  // A discard marks its task first, and clears the worktree after.
  if (run.flow === "discard" && !run.end) return true;
  // Its task is done until the revert has landed, and one that failed has changed nothing.
  if (run.flow === "revert") return !run.end || run.end.outcome === "paused";
  if (task && !isLive(task)) return false;
  // A run can be killed before its task names it.
  return task?.run ? task.run.root === run.id : !run.end;
}

/** Those that nobody has dismissed. */
export function readConflictConcerns(desk: Store, project?: string): Listing<Concern> {
  const { rows, faults } = listConflicts(desk);
  const folder = project === undefined ? "" : `work/${project}/`;
  const open = rows.filter(({ file, dismissed_at }) => !dismissed_at && file.startsWith(folder));

  const concerns = open.map(({ id, file, reason }): Concern => {
    const next = `deskmoot conflict show ${id}`;
    return { kind: "conflict", subject: file, title: null, run: null, reason, next };
  });
  return { rows: concerns, faults };
}

export type Fault = Listing<unknown>["faults"][number];

/** The record, or nothing and one more of `faults`, so that a view can go on without it. */
export function readOrNoteFault<T>(faults: Fault[], file: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof BrokenRecord) faults.push({ file, line: error.line, message: error.reason });
    else if (error instanceof Refusal) faults.push({ file, message: error.message });
    else throw error;
    return undefined;
  }
}

/** What is wrong with a record that no listing reads, if anything. */
export function faultsOf(file: string, read: () => unknown): Fault[] {
  const faults: Fault[] = [];
  readOrNoteFault(faults, file, read);
  return faults;
}

export function configurationFaults(desk: Store): Fault[] {
  if (!isDesk(desk.root)) return [];
  return [
    ...faultsOf(SETTINGS_FILE, () => readSettings(desk)),
    ...faultsOf(PORTFOLIO_FILE, () => findPortfolio(desk)),
  ];
}

/** `path:line`, as editors take it. */
export function faultPlace(desk: Store, { file, line }: Fault): string {
  return line ? `${desk.path(file)}:${line}` : desk.path(file);
}

export function unreadableConcern(desk: Store, fault: Fault): Concern {
  const subject = faultPlace(desk, fault);
  return {
    kind: "unreadable",
    subject,
    title: null,
    run: null,
    reason: fault.message,
    next: "deskmoot doctor",
  };
}
