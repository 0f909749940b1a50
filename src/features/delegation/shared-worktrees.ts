import { normalize } from "node:path";
import type { Delegation } from "../../agents/delegation.ts";
import { dependencyOrder } from "../../base/dependency-order.ts";
import { isWriting } from "../../engine/records/agent-job.ts";

/**
 * Legs that name one `worktree` work on one line of code: each comes to need the writer before it there.
 * The path is only a name, since an agent must not choose where on the disk a job writes.
 */
export function takingTurns(set: Delegation[]): Delegation[] {
  const legs = new Map(set.map((leg) => [leg.id, leg]));
  const lastWriter = new Map<string, string>();
  const turns = new Map<Delegation, Delegation>();

  // In this order a new need never closes a cycle.
  for (const id of dependencyOrder(new Map(set.map(({ id, deps = [] }) => [id, deps]))).order) {
    const leg = legs.get(id);
    if (leg?.worktree === undefined) continue;

    const worktree = normalize(`${leg.worktree}/`);
    const before = lastWriter.get(worktree);
    if (before !== undefined) turns.set(leg, { ...leg, deps: [...new Set([...(leg.deps ?? []), before])] });
    if (isWriting(leg.action)) lastWriter.set(worktree, id);
  }
  return set.map((leg) => turns.get(leg) ?? leg);
}
