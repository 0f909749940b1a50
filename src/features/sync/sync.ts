import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../base/refusal.ts";
import type { MessagePlace } from "../../desk/mail/paths.ts";
import { REFTABLE_LIST, worktreeGitDir } from "../../git/layout.ts";
import { withRepositoryLock } from "../../git/locks.ts";
import { fetchBranch, pushBranch, type RemoteBranch } from "../../git/remote.ts";
import { commonDir } from "../../git/repository.ts";
import { treeChangesBetween } from "../../git/trees.ts";
import { tryStat } from "../../store/files.ts";
import { withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { explainingWriteErrors } from "../../store/write.ts";
import { type Arrived, beginArrival, finishArrival } from "./arrival.ts";
import { combine, type MergePlan, withoutMarkers } from "./combine.ts";
import { commitRecords, type LockedDesk, withoutLocalFiles } from "./commit.ts";
import { findLink, rememberLink, requireDeskAt, requireDeskBranch, type UpstreamLink } from "./link.ts";

const MOST_ROUNDS = 10;
const RETRY_STEP_MS = 100;

/** What a push meets when another lands in the same instant. */
const LOST_RACE = /cannot lock ref|failed to update ref|incorrect old value/;

/** A lock that appeared later than this after a sync began is taken for somebody else's. */
const LONGEST_SYNC_MS = 5 * 60_000;

interface SyncOptions {
  signal?: AbortSignal;
  /** Runs first, once the Desk is known to have a remote. */
  prepare?(): Promise<void>;
  /** Gets the messages that have arrived, once they are in their recipients' queues. */
  onMail?(places: MessagePlace[]): Promise<void>;
}

export interface Synced extends RemoteBranch {
  /** The commit that the Desk and the remote now share. */
  commit: string;
  /** How many files changed here, and how many at the remote. */
  received: number;
  sent: number;
  /** The files in which one side's change lost. */
  conflicts: string[];
  /** What the remote holds and was not written here. */
  skipped: string[];
}

export function syncDesk(desk: Store, options: SyncOptions = {}): Promise<Synced> {
  const work = async (): Promise<Synced> => {
    const link = await findLink(desk, { signal: options.signal });
    await options.prepare?.();
    const scratch = desk.local("sync", "scratch");
    try {
      return await clearingGitLocks(desk, link, () => exchange(desk, link, { ...options, scratch }));
    } finally {
      rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
    }
  };
  return withLock(desk.local("sync", "lock"), work, options.signal);
}

async function exchange(
  desk: Store,
  link: UpstreamLink,
  options: SyncOptions & { scratch: string },
): Promise<Synced> {
  const { signal, scratch, onMail } = options;
  const { upstream } = link;
  const arrivals: Arrived[] = [];

  // The repository's lock is never held across the network, or a finishing run would wait on it.
  const holding = <T>(work: (locked: LockedDesk) => Promise<T>): Promise<T> =>
    withRepositoryLock(desk.root, (lock) => work({ desk, lock, scratch }));

  const save = async (locked: LockedDesk): Promise<string> => {
    const arrived = await finishArrival(locked, onMail);
    if (arrived) arrivals.push(arrived);
    return commitRecords(locked);
  };

  const takeIn = async (locked: LockedDesk, theirs: string | undefined): Promise<string> => {
    if ((await requireDeskBranch(desk)) !== link.branch) {
      throw new Refusal("branch-changed", `The Desk left ${link.branch} during the sync.`, {
        hint: "deskmoot sync",
      });
    }
    const tip = async (): Promise<string> => withoutLocalFiles(locked, await save(locked), theirs);
    const follow = async (plan: MergePlan | undefined): Promise<string | undefined> => {
      if (!plan) return undefined;
      beginArrival(desk, plan);
      return tip();
    };

    const ours = await tip();
    const merged = (theirs && (await follow(await combine(locked, ours, theirs)))) || ours;
    return (await follow(await withoutMarkers(locked, merged, theirs))) ?? merged;
  };

  for (let round = 1; round <= MOST_ROUNDS; round++) {
    const saved = await holding(save);
    const theirs = await fetchBranch(desk.root, upstream, { signal });
    if (theirs && theirs !== saved) await requireDeskAt(desk, theirs, upstream);

    const commit = theirs === saved ? saved : await holding((locked) => takeIn(locked, theirs));
    if (commit === theirs || (await push(desk, { ...upstream, commit }, signal))) {
      if (!link.isSet) await rememberLink(desk, link);
      const sent = commit === theirs ? 0 : (await treeChangesBetween(desk.root, theirs, commit)).length;
      return { ...upstream, commit, sent, ...summed(arrivals) };
    }
    await sleep(Math.random() * round * RETRY_STEP_MS, undefined, { signal });
  }

  throw new Refusal("overtaken", `Other machines pushed first, ${MOST_ROUNDS} times in a row.`, {
    hint: "Nothing is lost. Run `deskmoot sync` again.",
  });
}

/** False when another machine pushed first. */
async function push(
  desk: Store,
  at: RemoteBranch & { commit: string },
  signal?: AbortSignal,
): Promise<boolean> {
  try {
    return (await pushBranch(desk.root, at, { signal })) === "pushed";
  } catch (error) {
    if (error instanceof Refusal && LOST_RACE.test(error.message)) return false;
    throw error;
  }
}

function summed(arrivals: Arrived[]): Pick<Synced, "received" | "conflicts" | "skipped"> {
  const all = (list: keyof Arrived): string[] => [...new Set(arrivals.flatMap((arrived) => arrived[list]))];
  return { received: all("files").length, conflicts: all("conflicts"), skipped: all("skipped") };
}

/** Runs `work`. If the last sync was killed along with its Git, the locks of that Git are cleared first. */
async function clearingGitLocks<T>(desk: Store, link: UpstreamLink, work: () => Promise<T>): Promise<T> {
  const mark = desk.local("sync", "under-way");
  const killedOneBegan = tryStat(mark)?.mtimeMs;
  // The repository's lock waits for a Git that outlived the sync which started it.
  if (killedOneBegan) await withRepositoryLock(desk.root, () => clearLocks(desk, link, killedOneBegan));

  explainingWriteErrors(mark, () => writeFileSync(mark, ""));
  try {
    return await work();
  } finally {
    rmSync(mark, { force: true });
  }
}

async function clearLocks(desk: Store, { branch, upstream }: UpstreamLink, since: number): Promise<void> {
  const [own, common] = await Promise.all([worktreeGitDir(desk.root), commonDir(desk.root)]);
  const written = [
    join(own, "index"),
    join(own, "HEAD"),
    join(own, REFTABLE_LIST),
    join(common, REFTABLE_LIST),
    join(common, "config"),
    join(common, "refs/heads", branch),
    join(common, "refs/remotes", upstream.remote, upstream.branch),
  ];

  for (const lock of written.map((file) => `${file}.lock`)) {
    const age = (tryStat(lock)?.mtimeMs ?? 0) - since;
    if (age >= 0 && age < LONGEST_SYNC_MS) rmSync(lock, { force: true });
  }
}
