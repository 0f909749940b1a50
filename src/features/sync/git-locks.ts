import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REFTABLE_LIST, worktreeGitDir } from "../../git/layout.ts";
import { withRepositoryLock } from "../../git/locks.ts";
import { commonDir } from "../../git/repository.ts";
import { tryStat } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { explainingWriteErrors } from "../../store/write.ts";
import type { Link } from "./link.ts";

/** A lock that appeared later than this after a sync began is taken for somebody else's. */
const LONGEST_SYNC_MS = 5 * 60_000;

/** Runs `work`. If the last sync was killed along with its Git, the locks of that Git are cleared first. */
export async function clearingGitLocks<T>(desk: Store, link: Link, work: () => Promise<T>): Promise<T> {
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

async function clearLocks(desk: Store, { branch, upstream }: Link, since: number): Promise<void> {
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
