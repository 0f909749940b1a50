import { existsSync } from "node:fs";
import { join } from "node:path";
import { staleLockHint } from "../../git/git.ts";
import { gitDirAt } from "../../git/layout.ts";
import { commonDir } from "../../git/repository.ts";
import { namesIn } from "../../store/files.ts";
import { filesAt } from "../gc/litter.ts";
import { type Finding, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

/** A younger file may belong to a write that is under way. */
export const ABANDONED_AFTER_MS = 60_000;

/** The Git folders of the Desk and of its projects. */
export async function gitFolders({ desk, projects }: Survey): Promise<string[]> {
  const checkouts = [desk.root, ...projects.rows.flatMap(({ repository }) => repository ?? [])];
  const present = checkouts.filter((checkout) => existsSync(gitDirAt(checkout) ?? ""));
  return [...new Set(await Promise.all(present.map(commonDir)))];
}

export async function examineGitLocks(survey: Survey): Promise<Finding[]> {
  return (await gitFolders(survey))
    .flatMap((folder) => [
      ...[folder, ...within(join(folder, "worktrees"))]
        .flatMap((gitDir) => [gitDir, join(gitDir, "reftable")])
        .flatMap(within)
        .filter(isGitLock)
        .flatMap(filesAt),
      ...filesAt(join(folder, "refs")).filter(({ path }) => isGitLock(path)),
    ])
    .filter(({ mtimeMs }) => Date.now() - mtimeMs > ABANDONED_AFTER_MS)
    .map(({ path }) => warning(`Git's lock ${path} is over a minute old.`, staleLockHint(path)));
}

function within(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

function isGitLock(path: string): boolean {
  // Git writes packed-refs.new under that lock, and refuses to go on while either file is there.
  return /(\.lock|\/packed-refs\.new)$/.test(path) && !path.endsWith("/deskmoot.lock");
}
