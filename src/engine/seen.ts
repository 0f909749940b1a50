import { Refusal } from "../base/refusal.ts";

/** What a person had before them when they decided. */
export interface Seen {
  /** The tip of the task's branch, in full. Once the task has landed, `landed.commit`. */
  commit?: string | null;
  /** The task's latest run. */
  run?: string | null;
  /** Which stop of a run is meant: its `ended_at`, which an interrupted run lacks. For a task, its blocker. */
  question?: string | null;
}

/** Refuses a decision that was made about something else. A caller that has no `seen` means what is there now. */
export function requireAsSeen(
  seen: Seen | undefined,
  key: keyof Seen,
  now: string | undefined,
  subject: string,
): void {
  if (!seen || (seen[key] ?? undefined) === now) return;

  throw new Refusal("changed", `${subject} has changed since you saw it, so nothing was done.`, {
    hint: "Look at it as it is now, and decide again.",
  });
}
