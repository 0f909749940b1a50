/** One landing in the queue of its target. */
export interface QueuedLanding {
  root: string;
  /** `<project>/<task>` */
  task: string;
  /** The entry counts only while this lock of its runner is held. */
  runner: string;
  /** Without `commit`, the branch conflicts with `onto`. */
  merge?: { onto: string; commit?: string };
  /** Absent until the merge has been checked. A conflict is red. */
  verdict?: "green" | "red";
  /** In the line of those that resolve conflicts: the files that it has a place for. */
  files?: string[];
}

export type LandingProgress = Pick<QueuedLanding, "merge" | "verdict">;

export type QueueWait = { kind: "wait"; for: QueuedLanding; until: "merged" | "checked" | "landed" };
type Go = { kind: "go" };
type Stale = { kind: "stale" };

/** The commit that the target will be at if all in front that can still land do so. */
export function baseBehind(
  front: QueuedLanding[],
  tip: string,
): QueueWait | { kind: "base"; commit: string } {
  // An entry leaves only after the target has moved to it.
  const lastLanded = front.findLastIndex(({ merge }) => merge?.commit === tip);

  let base = tip;
  for (const entry of front.slice(lastLanded + 1)) {
    if (entry.merge?.onto !== base) return { kind: "wait", for: entry, until: "merged" };
    // A red entry keeps its place, as the fault may lie with one in front, but nothing is built on it.
    if (entry.verdict !== "red") base = entry.merge.commit ?? base;
  }
  return { kind: "base", commit: base };
}

/** How many turns must pass before the wait is over, where `slots` checks run side by side. */
export function turnsAway(front: QueuedLanding[], wait: QueueWait, slots = 1): number {
  if (wait.until === "landed") return front.length;
  if (wait.until === "merged") return front.length - front.indexOf(wait.for);
  return Math.floor(front.filter(({ verdict }) => verdict === undefined).length / slots);
}

/** Whether a merge onto `onto` can no longer land. */
export function isObsolete(front: QueuedLanding[], tip: string, onto: string): boolean {
  const base = baseBehind(front, tip);
  return base.kind === "base" && base.commit !== onto;
}

/** Check slots go to the front first, since the checks there are the least likely to be wasted. */
export function turnToCheck(
  front: QueuedLanding[],
  tip: string,
  onto: string,
  slots: number,
): QueueWait | Go | Stale {
  if (isObsolete(front, tip, onto)) return { kind: "stale" };

  const nearest = front.filter(({ verdict }) => verdict === undefined).at(-slots);
  return nearest ? { kind: "wait", for: nearest, until: "checked" } : { kind: "go" };
}

/** A verdict counts, to land or to blame, only once the merge stands on what has really landed. */
export function turnToLeave(front: QueuedLanding[], tip: string, onto: string): QueueWait | Go | Stale {
  if (isObsolete(front, tip, onto)) return { kind: "stale" };

  const nearest = front.at(-1);
  return nearest ? { kind: "wait", for: nearest, until: "landed" } : { kind: "go" };
}
