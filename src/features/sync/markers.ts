import type { Change } from "../../git/trees.ts";
import { changesBetween, editTree, stageChanges, unpackBlobs } from "../../git/trees.ts";
import type { Plan } from "./combine.ts";
import { type Held, makeCommit } from "./commit.ts";
import type { Conflict } from "./conflict.ts";
import { isYaml } from "./merge.ts";
import { mergeVersions } from "./versions.ts";

/**
 * Sets each record that is about to be pushed with conflict markers back to the remote's version.
 * No merge looks at a record that only this machine changed. Undefined when there is none.
 */
export async function withoutMarkers(
  { desk, scratch }: Held,
  ours: string,
  theirs: string | undefined,
): Promise<Plan | undefined> {
  if (ours === theirs) return undefined;
  const outgoing = (await changesBetween(desk.root, theirs, ours)).filter(({ path }) => isYaml(path));
  const entries = outgoing.flatMap(({ before, after }) => [before, after]);
  const read = await unpackBlobs(desk.root, entries, scratch);

  const undone: Change[] = [];
  const conflicts: Conflict[] = [];
  for (const { path, before, after } of outgoing) {
    const [pushed, mine] = [before, after].map(read);
    const { bytes, conflict } = mergeVersions(path, pushed, mine, pushed);
    if (!conflict) continue;
    conflicts.push(conflict);
    undone.push({ path, before: after, after: bytes && before });
  }
  if (undone.length === 0) return undefined;

  const tree = await editTree(desk.root, { commit: ours, scratch }, (index) =>
    stageChanges(desk.root, undone, index),
  );
  const to = await makeCommit(desk, tree, [ours], "Set back records that held conflict markers");
  return { from: ours, to, conflicts, skipped: [] };
}
