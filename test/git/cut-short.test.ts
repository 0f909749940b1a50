import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tryGit } from "../../src/git/git.ts";
import { noteMerge } from "../../src/git/half-merge.ts";
import { worktreeGitDir } from "../../src/git/layout.ts";
import { beginMerge } from "../../src/git/merge.ts";
import { moveBranch } from "../../src/git/move-branch.ts";
import { listWorktrees } from "../../src/git/worktree-list.ts";
import { deleteBranch } from "../../src/git/worktrees.ts";
import { gitWorld } from "./world.ts";

const LONG = "A line that is long enough.\n".repeat(400);

async function readyToLand() {
  const world = gitWorld({ changed: "one\n", removed: "one\n", mine: "one\n", becomes: "a file\n" });
  const tree = await world.writer();
  const to = tree.commit({
    changed: LONG,
    removed: null,
    becomes: null,
    "becomes/folder": "",
    "new/file": "x",
  });
  const land = (guard = () => {}) =>
    moveBranch(world.repo.path, { branch: "main", from: world.base, to, guard });
  world.repo.write({ mine: "edited\n" });
  return { ...world, to, land, status: () => world.repo.git("status", "--porcelain") };
}

test.each(["index", "HEAD", "refs/heads/main"])(
  "a landing that meets a stale %s.lock leaves the checkout as it was, and names the lock",
  async (name) => {
    const { repo, land, status } = await readyToLand();
    const lock = join(repo.path, ".git", `${name}.lock`);
    repo.write({ [lock]: "" });

    await expect(land()).rejects.toMatchObject({
      code: "git-locked",
      hint: expect.stringContaining(`rm '${lock}'`),
    });
    expect(status()).toBe(" M mine");

    repo.write({ [lock]: null });
    expect([await land(), status()]).toEqual([{ outcome: "moved" }, " M mine"]);
  },
);

test("what a killed landing wrote is taken back, and what the user wrote since is not", async () => {
  const { repo, base, to, land, status } = await readyToLand();
  await noteMerge(repo.path, base, to);
  repo.write({ changed: LONG.slice(0, 4096), removed: null, "new/file": "the user's" });

  expect(await land()).toMatchObject({ outcome: "blocked", reason: expect.stringContaining("new/file") });
  expect([status(), repo.read("new/file")]).toEqual([" M mine\n?? new/", "the user's"]);
});

test("a merge into a task's worktree that was cut short is begun again", async () => {
  const { repo, writer } = gitWorld({ shared: "one\n" });
  const tree = await writer();
  const head = tree.commit({ shared: "ours\n" });
  const theirs = repo.commit({ shared: "theirs\n", added: "" });
  const [merged] = (await tryGit(tree.path, ["merge-tree", "--write-tree", "HEAD", theirs])).stdout.split(
    "\n",
  );
  await noteMerge(tree.path, head, merged);
  await tryGit(tree.path, ["merge", "--no-commit", theirs]);
  tree.write({ [join(await worktreeGitDir(tree.path), "MERGE_HEAD")]: "" });

  expect(await beginMerge(tree.path, theirs)).toEqual(["shared"]);
  expect(tree.git("rev-parse", "MERGE_HEAD")).toBe(theirs);
});

test("a Git that was killed is not taken to have said no", async () => {
  const { repo } = gitWorld();
  const killed = tryGit(repo.path, ["die"], { config: ["alias.die=!kill -9 $PPID"] });
  await expect(killed).rejects.toMatchObject({ code: "git-killed" });
});

test("half-made worktrees and a task branch's stale lock hold nothing up", async () => {
  const { repo, writer } = gitWorld();
  const tree = await writer();
  const branch = tree.git("branch", "--show-current");
  repo.write({ [`.git/refs/heads/${branch}.lock`]: "" });
  tree.write({ work: "" });
  expect(await tree.save()).toEqual({ commit: tree.git("rev-parse", "HEAD") });

  repo.write({ [join(await worktreeGitDir(tree.path), "locked")]: "deskmoot: unfinished" });
  repo.write({ [join(await worktreeGitDir(tree.path), "commondir")]: "" });
  mkdirSync(join(repo.path, ".git/worktrees/just-begun"));
  expect(await listWorktrees(repo.path)).toHaveLength(1);
  expect(repo.exists(".git/worktrees/just-begun")).toBe(false);
  await deleteBranch(repo.path, branch);
});
