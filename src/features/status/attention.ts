import { isLive } from "../../desk/tasks/live.ts";
import type { TaskRow } from "../../desk/tasks/task.ts";
import type { RootState } from "../../engine/control.ts";
import type { RootRow } from "../../engine/records/run.ts";
import { BACKLOG_FLOW } from "../backlog/options.ts";
import { UNSTARTED } from "../workflows/options.ts";
import { nextCommand } from "./next-command.ts";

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

export interface Run {
  root: RootRow;
  state: RootState;
}

export function subjectOf(root: RootRow): string {
  return root.task ? `${root.project}/${root.task}` : root.id;
}

export function runConcerns(runs: Run[], taskOf: (name: string) => TaskRow | undefined): Concern[] {
  // A project's next backlog accounts for all that the one before it left.
  const backlogs = runs.filter(({ root }) => root.flow === BACKLOG_FLOW);
  const latest = new Map(backlogs.map(({ root }) => [root.project, root.id]));
  const isPast = ({ root }: Run): boolean =>
    root.flow === BACKLOG_FLOW && root.end !== undefined && latest.get(root.project) !== root.id;

  const current = runs.filter((run) => !isPast(run));
  return current.flatMap((run) => runConcern(run, taskOf(subjectOf(run.root))) ?? []);
}

export function mostPressingFirst(concerns: Concern[]): Concern[] {
  return CONCERN_KINDS.flatMap((kind) => concerns.filter((concern) => concern.kind === kind));
}

function runConcern({ root, state }: Run, task: TaskRow | undefined): Concern | undefined {
  const kind = CONCERN_KINDS.find((each) => each === state);
  const next = nextCommand(root, state);
  if (!kind || !next || !stillMatters(root, task)) return undefined;
  // A person has sent it back or blocked it since.
  if (kind === "ready" && task && (task.status !== "review" || task.blocker)) return undefined;

  const reason = root.end?.reason ?? null;
  return { kind, subject: subjectOf(root), title: task?.title ?? root.title, run: root.id, reason, next };
}

function stillMatters(root: RootRow, task: TaskRow | undefined): boolean {
  // A workflow that was reset waits for nobody.
  if (!root.task) return root.end?.question !== UNSTARTED;
  // A discard marks its task first, and clears the worktree after.
  if (root.flow === "discard" && !root.end) return true;
  if (task && !isLive(task)) return false;
  // A run can be killed before its task names it.
  return task?.run ? task.run.root === root.id : !root.end;
}
