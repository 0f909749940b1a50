import { commitTree, readAuthorship } from "../../git/authorship.ts";
import { gitList } from "../../git/git.ts";
import { mergeTrees } from "../../git/merge.ts";
import { standingRevert } from "../../git/merged.ts";
import type { Range } from "../../git/range.ts";
import { treeOf } from "../../git/repository.ts";
import { conformMessage, readConvention } from "../../git/subjects.ts";
import type { Reversal, RevertRequest } from "./actions.ts";

type Built = { reverse: string } & ({ reversal: Reversal } | { conflicts: string[] });

/**
 * Builds the commit that takes a change out of `onto`, and one after it that makes the change again. Git regards
 * the task's old commits as merged, so only a new one can bring the change back. No branch or checkout changes.
 */
export async function buildReversal(
  repository: string,
  { change, message, title }: Pick<RevertRequest, "change" | "message"> & { title: string },
  onto: string,
): Promise<Built> {
  const authorship = await readAuthorship(repository);
  const commitOn = (parent: string, tree: string, text: string): Promise<string> =>
    commitTree(repository, { tree, parents: [parent], message: text }, authorship);

  const backwards = { base: change.commit, commit: change.base };
  const [{ pick: reverse, merged: without }, before] = await Promise.all([
    applyChange(repository, backwards, onto, message),
    treeOf(repository, onto),
  ]);
  const isNew = "tree" in without && without.tree !== before;
  const byHand = isNew ? undefined : await standingRevert(repository, change, onto);
  if ("conflicts" in without && !byHand) return { reverse, ...without };

  const commit = isNew ? await commitOn(onto, without.tree, message) : onto;
  const revert = byHand ?? commit;
  const subject = await subjectFor(repository, title, change, onto);
  const done = (restored: string): Built => ({ reverse, reversal: { onto, commit, revert, restored } });

  const { merged: again } = await applyChange(repository, change, commit, subject);
  if ("tree" in again) return done(await commitOn(commit, again.tree, subject));
  if (!isNew && !byHand) return { reverse, ...again };
  // Whoever resolved the revert's conflicts has shown what the change is among the later work.
  return done(await commitOn(revert, await treeOf(repository, `${revert}^`), subject));
}

/** A cherry-pick in memory. Both sides are made children of the base, as Git 2.38 cannot be told a merge base. */
async function applyChange(
  repository: string,
  { base, commit }: Range,
  onto: string,
  message: string,
): Promise<{ pick: string; merged: Awaited<ReturnType<typeof mergeTrees>> }> {
  const unsigned = { ...(await readAuthorship(repository)), signs: false };
  const onBase = async (side: string): Promise<string> =>
    commitTree(repository, { tree: await treeOf(repository, side), parents: [base], message }, unsigned);

  const [ours, pick] = await Promise.all([onBase(onto), onBase(commit)]);
  return { pick, merged: await mergeTrees(repository, ours, pick) };
}

async function subjectFor(repository: string, title: string, change: Range, onto: string): Promise<string> {
  const [convention, paths] = await Promise.all([
    readConvention(repository, onto),
    gitList(repository, ["diff-tree", "-r", "--name-only", "-z", change.base, change.commit]),
  ]);
  return conformMessage(title, convention, paths);
}
