import { isFinished, type TaskRow, taskName } from "../../desk/task.ts";
import type { RootState } from "../../jobs/control.ts";
import type { RootRow } from "../../jobs/root.ts";
import { nextCommand } from "./next-command.ts";

/** Most pressing first. */
export const CONCERN_KINDS = ["paused", "failed", "interrupted", "ready", "blocked", "unreadable"] as const;

/** Something that waits for a person. */
export interface Concern {
  kind: (typeof CONCERN_KINDS)[number];
  /** A task's name, a run's id or a file's path. */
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

export function isLive(task: TaskRow): boolean {
  return !isFinished(task) && !task.discarded;
}

/** At most one for each task: a run that stopped says more than the blocker that it left. */
export function concernsOf(runs: Run[], tasks: TaskRow[]): Concern[] {
  const tasksByName = new Map(tasks.map((task) => [taskName(task), task]));
  const ofRuns = runs.flatMap((run) => runConcern(run, tasksByName.get(subjectOf(run.root))) ?? []);

  const covered = new Set(ofRuns.map(({ subject }) => subject));
  const blocked = tasks.filter((task) => task.blocker && isLive(task) && !covered.has(taskName(task)));
  return [...ofRuns, ...blocked.map(blockedConcern)];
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
  if (!root.task) return true;
  if (task && !isLive(task)) return false;
  // A run can be killed before its task names it.
  return task?.run ? task.run.root === root.id : !root.end;
}

function blockedConcern(task: TaskRow): Concern {
  return {
    kind: "blocked",
    subject: taskName(task),
    title: task.title,
    run: null,
    reason: task.blocker ?? null,
    next: `deskmoot task open ${task.project} ${task.id}`,
  };
}
