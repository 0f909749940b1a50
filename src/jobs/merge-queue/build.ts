import { git } from "../../git/git.ts";
import { buildMerge } from "../../git/merge.ts";
import { isAncestor, treeOf } from "../../git/repository.ts";
import type { Landing } from "../records/job-schema.ts";
import type { JobResult } from "../records/result.ts";

/** The commit that would land on `onto`, which is `onto` itself if it has the work already. */
export async function buildLanding(
  repository: string,
  { head, message, squash }: Landing,
  onto: string,
): Promise<Pick<JobResult, "commit" | "tree" | "conflicts">> {
  // A squash has no parent that says what it took in, so its message does.
  const trailer = `Deskmoot-Squashed: ${head}`;
  const search = [
    "rev-list",
    "--max-count=1",
    "--fixed-strings",
    `--grep=${trailer}`,
    onto,
    `^${head}`,
    "--",
  ];
  const [wasMerged, squashedAs] = await Promise.all([
    isAncestor(repository, head, onto),
    git(repository, search),
  ]);
  if (wasMerged || squashedAs !== "") return { commit: onto };
  if (!squash) return buildMerge(repository, { onto, head, message });

  const [built, before] = await Promise.all([
    buildMerge(repository, { onto, head, message: `${message.trimEnd()}\n${trailer}`, squash }),
    treeOf(repository, onto),
  ]);
  return "tree" in built && built.tree === before ? { commit: onto } : built;
}
