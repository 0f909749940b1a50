import { git, gitList } from "../../../git/git.ts";
import { hasHook } from "../../../git/hooks.ts";
import { buildMerge } from "../../../git/merge.ts";
import { isAncestor, treeOf } from "../../../git/repository.ts";
import { conformMessage, otherForms, readConvention } from "../../../git/subjects.ts";
import type { Landing } from "../actions.ts";

/** The commit that would land on `onto`, which is `onto` itself if it has the work already. */
export async function buildLanding(
  repository: string,
  landing: Landing,
  onto: string,
): Promise<{ commit: string; tree?: string } | { conflicts: string[] }> {
  const { head, squash } = landing;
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

  const message = landing.templated ? landing.message : await conformedMessage(repository, landing, onto);
  if (!squash) return buildMerge(repository, { onto, head, message });

  const [built, before] = await Promise.all([
    buildMerge(repository, { onto, head, message: `${message.trimEnd()}\n${trailer}`, squash }),
    treeOf(repository, onto),
  ]);
  return "tree" in built && built.tree === before ? { commit: onto } : built;
}

/** No hook sees this commit, so where one judges messages, a subject that it took on the branch is the guide. */
async function conformedMessage(
  repository: string,
  { head, branch, message, squash }: Landing,
  onto: string,
): Promise<string> {
  const [convention, paths, subjects, isJudged] = await Promise.all([
    readConvention(repository, onto),
    gitList(repository, ["diff", "--name-only", "-z", `${onto}...${head}`, "--"]),
    gitList(repository, ["log", "-z", "--reverse", "--no-merges", "--format=%s", `${onto}..${head}`, "--"]),
    hasHook(repository, "commit-msg"),
  ]);
  if (!squash && convention.prefix === undefined) return message;

  const [line = "", ...rest] = message.split("\n");
  const title = line.replace(`Merge ${branch}: `, "");
  const usual = conformMessage(title, convention, paths);
  const forms = [usual, ...otherForms(title, convention, paths)];
  const taken = forms.find((form) => subjects.includes(form.split("\n")[0] ?? "")) ?? subjects[0];
  return [(isJudged && taken) || usual, ...rest].join("\n");
}
