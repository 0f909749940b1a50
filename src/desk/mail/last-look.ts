import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { digest } from "../../base/names.ts";
import { foldersUpFrom } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { gitDirAt, hasReftable, REFTABLE_LIST } from "../../git/layout.ts";
import { tryRead } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";

const OWN_COMMIT = /\tcommit(?: \((?:initial|amend)\))?:/;

export interface Look {
  /** `moved`: Git has pulled, merged or checked out since, and so may have brought mail. */
  since: "never" | "moved" | "nothing";
  /** Call when the Desk has been gone through. It records the moment before, so nothing falls between. */
  finish(): void;
}

/** What happened since the last look under this name. Git logs a move of HEAD after it wrote the files. */
export function startLook(desk: Store, name: string): Look {
  const markFile = desk.local("mail", `${name}.mark`);
  const gitDir = gitDirAround(resolve(desk.root));
  const log = gitDir && join(gitDir, "logs", "HEAD");
  // A reftable's log is not text, but each change to a ref gives it a new list of tables.
  const tables = gitDir && hasReftable(gitDir) ? tryRead(join(gitDir, REFTABLE_LIST)) : undefined;
  const stats = log === undefined ? undefined : statSync(log, { throwIfNoEntry: false });
  const present = tables ? digest(tables, 16) : `${stats?.ino ?? 0} ${stats?.size ?? 0}`;
  const mark = tryRead(markFile);

  const finish = (): void =>
    unlessSystemError(() => {
      mkdirSync(dirname(markFile), { recursive: true });
      writeFileSync(markFile, present);
    });

  if (mark === undefined) return { since: "never", finish };
  if (tables && mark !== present) return { since: "moved", finish };
  if (mark === present || !log || !stats) return { since: "nothing", finish };

  const [inode, size = 0] = mark.split(" ").map(Number);
  const wasRewritten = size > 0 && (inode !== stats.ino || size > stats.size);
  const entries = readFileSync(log).subarray(size).toString().split("\n").filter(Boolean);
  if (wasRewritten || !entries.every((entry) => OWN_COMMIT.test(entry))) return { since: "moved", finish };

  finish();
  return { since: "nothing", finish };
}

function gitDirAround(folder: string): string | undefined {
  const checkout = foldersUpFrom(folder).find((each) => existsSync(join(each, ".git")));
  return checkout && gitDirAt(checkout);
}
