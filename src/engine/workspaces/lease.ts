import { digest } from "../../base/names.ts";
import type { Lock } from "../../store/lock.ts";
import { acquireLock, withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { Work } from "../work.ts";

/** One writer at a time. An agent inherits the lease, so it lasts as long as that agent does. */
export function leaseWorktree(desk: Store, worktree: string, signal: AbortSignal): Promise<Lock> {
  return acquireLock(worktreeLockFile(desk, worktree), signal);
}

export function worktreeLockFile(desk: Store, worktree: string): string {
  return desk.local("locks", "worktrees", `${digest(worktree, 16)}.lock`);
}

export function withLease<T>(
  { desk, signal }: Work,
  worktree: string,
  use: (lease: Lock) => Promise<T>,
): Promise<T> {
  return withLock(worktreeLockFile(desk, worktree), use, signal);
}
