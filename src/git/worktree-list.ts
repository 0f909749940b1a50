import { existsSync } from "node:fs";
import { Refusal } from "../base/refusal.ts";
import { gitLine, gitList, tryGit } from "./git.ts";
import { gitDirAt } from "./layout.ts";
import { withRepositoryLock } from "./locks.ts";
import { branchOfRef, commonDir } from "./repository.ts";

export interface Worktree {
  path: string;
  branch: string | undefined;
  head: string | undefined;
  /** Git knows of it, but its folder is gone. */
  missing: boolean;
}

/** The main worktree comes first, unless the repository is bare. */
export async function listWorktrees(repo: string): Promise<Worktree[]> {
  const list = (): Promise<string[]> => gitList(repo, ["worktree", "list", "--porcelain", "-z"]);
  // Git can trip over a worktree that is being made or removed at this moment.
  const lines = await list().catch(() => withRepositoryLock(repo, list));

  const records: Map<string, string>[] = [];
  for (const line of lines) {
    const [label = "", ...value] = line.split(" ");
    if (label === "worktree") records.push(new Map());
    records.at(-1)?.set(label, value.join(" "));
  }

  const worktrees: Worktree[] = [];
  for (const record of records.filter((candidate) => !candidate.has("bare"))) {
    const listed = record.get("worktree") ?? "";
    const path = record === records[0] ? await mainWorktree(repo, listed) : listed;
    const head = record.get("HEAD");
    worktrees.push({
      path,
      branch: branchOfRef(record.get("branch")),
      head: head && /[^0]/.test(head) ? head : undefined,
      missing: !existsSync(path),
    });
  }
  return worktrees;
}

/** Where the Git folder lies elsewhere, as a submodule's does, Git lists that in place of the worktree. */
async function mainWorktree(repo: string, listed: string): Promise<string> {
  if (gitDirAt(listed)) return listed;
  if (gitDirAt(repo) === (await commonDir(repo))) return repo;
  return gitLine(listed, ["rev-parse", "--show-toplevel"]).catch(() => listed);
}

/** The worktree that has the branch out. */
export async function checkoutOf(repo: string, branch: string): Promise<Worktree | undefined> {
  return (await listWorktrees(repo)).find((each) => each.branch === branch && !each.missing);
}

/** In a bare repository, or the folder whose `.git` names one: the worktree that has its HEAD's branch out. */
export async function worktreeOfBare(folder: string): Promise<string | undefined> {
  if ((await tryGit(folder, ["rev-parse", "--is-bare-repository"])).stdout !== "true\n") return undefined;

  const branch = branchOfRef((await tryGit(folder, ["symbolic-ref", "--quiet", "HEAD"])).stdout.trim());
  const checkout = branch && (await checkoutOf(folder, branch));
  if (checkout) return checkout.path;
  throw new Refusal(
    "no-repository",
    `${folder} is a bare repository, and no worktree has its HEAD's branch out.`,
    {
      hint: `Go to one of its worktrees, or make one: git worktree add <folder> ${branch ?? "<branch>"}`,
    },
  );
}

export function branchInUse(branch: string, checkout: string): Refusal {
  return new Refusal("branch-in-use", `The branch ${branch} is checked out at ${checkout}.`, {
    hint: "Switch that checkout to another branch, then try again.",
  });
}
