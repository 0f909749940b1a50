import { isLive, type TaskRow } from "../../desk/tasks/task.ts";
import type { RunState } from "../../engine/control.ts";
import type { RunRow } from "../../engine/records/run.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { BACKLOG_FLOW } from "../backlog/flow/options.ts";
import { listConflicts } from "../sync/conflict.ts";
import { UNSTARTED } from "../workflows/flow/options.ts";
import { nextCommand } from "./next-step.ts";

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
  // A workflow that was reset waits for nobody.
  if (!run.task) return run.end?.question !== UNSTARTED;
  // A discard marks its task first, and clears the worktree after.
  if (run.flow === "discard" && !run.end) return true;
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
