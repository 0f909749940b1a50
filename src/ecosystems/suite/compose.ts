import { rmSync } from "node:fs";
import { gitLine } from "../../git/git.ts";
import type { TreeChange, TreeEntry } from "../../git/trees.ts";
import { editTree, PLAIN_MODE, stageChanges, writeBlob } from "../../git/trees.ts";
import { makeScratchFolder } from "../../store/scratch.ts";
import type { Difference, SuiteSetting } from "./roles.ts";
import { readDifferences } from "./roles.ts";

/** With these, the same files and parent give the same commit, on any day and any machine. */
const FIXED_AUTHORSHIP = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Deskmoot"],
    [`GIT_${role}_EMAIL`, "deskmoot@localhost"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

/**
 * A commit with the code and dependencies of `code`, and just the tests of `suite`; `withHarness`, its harness too.
 * No branch holds it. It is `code` itself if the two have the same tests.
 */
export async function composeCommit(
  repo: string,
  { withHarness, ...commits }: SuiteSetting & { code: string; suite: string; withHarness: boolean },
): Promise<string> {
  const changes: TreeChange[] = [];
  for (const difference of await readDifferences(repo, commits)) {
    const { path, code, isTest, isHarness } = difference;
    if (isTest || (isHarness && withHarness))
      changes.push({ path, before: code, after: await entryFor(repo, difference) });
  }
  if (changes.length === 0) return commits.code;

  const scratch = makeScratchFolder();
  try {
    const tree = await editTree(repo, { commit: commits.code, scratch }, (index) =>
      stageChanges(repo, changes, index),
    );
    return await gitLine(repo, ["commit-tree", "--no-gpg-sign", "-p", commits.code, tree], {
      env: { ...process.env, ...FIXED_AUTHORSHIP },
      config: ["i18n.commitEncoding=UTF-8"],
      input: "Take the tests of another commit\n",
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function entryFor(repo: string, { path, suite, composed }: Difference): Promise<TreeEntry | undefined> {
  const entry = async (text: string): Promise<TreeEntry> => ({
    mode: PLAIN_MODE,
    id: await writeBlob(repo, text),
  });

  if (composed !== undefined && composed !== suite?.text) return entry(composed);
  // The code declares this module, and does not compile without a file for it.
  if (!suite && /(^|\/)src\/.*\.rs$/.test(path)) return entry("\n");
  return suite;
}
