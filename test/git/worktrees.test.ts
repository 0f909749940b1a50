import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { worktreeGitDir } from "../../src/git/layout.ts";
import { findRepository } from "../../src/git/repository.ts";
import { listWorktrees } from "../../src/git/worktree-list.ts";
import {
  deleteBranch,
  ensureBranchWorktree,
  ensureDetachedWorktree,
  removeWorktree,
} from "../../src/git/worktrees.ts";
import { gitWorld } from "./world.ts";

test("eight worktrees start at once from a remote branch, with no tracking and no hook", async () => {
  const { repo, place, exists, root } = gitWorld();
  repo.git("remote", "add", "origin", ".");
  repo.git("fetch", "origin");
  repo.write({ ".git/hooks/post-checkout": `#!/bin/sh\n: > '${root}/hooked'\n` });
  const config = repo.read(".git/config");

  const branches = Array.from({ length: 8 }, (_, n) => `task/${n}`);
  const start = (branch) =>
    ensureBranchWorktree(repo.path, { path: place(branch), branch, startAt: "origin/main" });
  expect(await Promise.all(branches.map(start))).toEqual(branches.map(() => ({ created: true })));

  expect((await listWorktrees(repo.path)).map(({ branch }) => branch).sort()).toEqual(["main", ...branches]);
  expect(repo.read(".git/config")).toBe(config);
  expect(exists("hooked")).toBe(false);
});

test("a worktree is kept if whole, and rebuilt from its branch if deleted or half made", async () => {
  const { repo, base, writer } = gitWorld();
  const tree = await writer();
  const head = tree.commit({ "b.txt": "work\n" });
  const ensure = () => ensureBranchWorktree(repo.path, { path: tree.path, branch: "task", startAt: base });

  tree.git("checkout", "--detach");
  expect(await ensure()).toEqual({ created: false });
  tree.git("checkout", "task");

  rmSync(tree.path, { recursive: true });
  expect((await listWorktrees(repo.path))[1]).toEqual({
    path: tree.path,
    branch: "task",
    head,
    missing: true,
  });
  await expect(tree.save()).rejects.toMatchObject({ code: "worktree-missing" });
  expect(await ensure()).toEqual({ created: true });

  const gitDir = await worktreeGitDir(tree.path);
  tree.write({ "b.txt": null, [`${gitDir}/locked`]: "deskmoot: unfinished\n", [`${gitDir}/commondir`]: "" });
  expect(await ensure()).toEqual({ created: true });
  expect(tree.read("b.txt")).toBe("work\n");
});

test("a taken path, a branch in use or a failed checkout deletes nothing and leaves no branch", async () => {
  const { repo, base, place, write, read } = gitWorld({ a: "", ".gitattributes": "a filter=bad\n" });
  const ensure = (name, branch) =>
    ensureBranchWorktree(repo.path, { path: place(name), branch, startAt: base });
  write({ [place("mine/notes")]: "keep" });

  await expect(ensure("mine", "task")).rejects.toMatchObject({ code: "path-taken" });
  await expect(removeWorktree(repo.path, place("mine"))).rejects.toMatchObject({ code: "path-taken" });
  await expect(removeWorktree(repo.path, repo.path)).rejects.toMatchObject({ code: "path-taken" });
  await expect(ensure("free", "main")).rejects.toMatchObject({ code: "branch-in-use" });
  repo.git("config", "filter.bad.smudge", "false");
  repo.git("config", "filter.bad.required", "true");
  await expect(ensure("free", "task")).rejects.toMatchObject({ code: "git" });

  expect(read(place("mine/notes"))).toBe("keep");
  expect(repo.git("branch")).toBe("* main");
});

test("a warm worktree is healed and keeps untracked files; removal spares other people's entries", async () => {
  const { repo, base, place, checkout } = gitWorld();
  const next = repo.commit({ "a.txt": "two\n" });
  const tree = checkout(place("check"));
  expect(await ensureDetachedWorktree(repo.path, { path: tree.path, commit: base })).toEqual({
    created: true,
  });

  tree.write({ "a.txt": "spoilt", cache: "warm", [`${await worktreeGitDir(tree.path)}/index.lock`]: "" });
  expect(await ensureDetachedWorktree(repo.path, { path: tree.path, commit: next })).toEqual({
    created: false,
  });
  expect([tree.read("a.txt"), tree.read("cache")]).toEqual(["two\n", "warm"]);

  repo.git("worktree", "add", place("unplugged"));
  rmSync(place("unplugged"), { recursive: true });
  repo.git("branch", "old");
  for (const _ of ["once", "again"]) {
    await removeWorktree(repo.path, tree.path);
    await deleteBranch(repo.path, "old");
  }
  expect((await listWorktrees(repo.path)).map(({ path }) => path)).toEqual([repo.path, place("unplugged")]);
  expect(repo.git("branch", "--list", "old")).toBe("");
});

test("submodules come from the local copy, and work inside one is not dropped in silence", async () => {
  const { repo, repository, writer } = gitWorld();
  const library = repository({ "lib.js": "lib\n" }, { name: "library" });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor/my lib");
  repo.commit({});
  rmSync(library.path, { recursive: true });
  const config = repo.read(".git/config");

  const tree = await writer();
  expect(tree.read("vendor/my lib/lib.js")).toBe("lib\n");
  expect(repo.read(".git/config")).toBe(config);

  tree.write({ "vendor/my lib/lib.js": "edited\n" });
  expect((await tree.save()).refusal).toContain("submodule vendor/my lib");
  await removeWorktree(repo.path, tree.path);
  expect(tree.exists(".")).toBe(false);

  const inner = join(repo.path, "vendor/my lib");
  expect(await findRepository(inner)).toMatchObject({ checkout: inner, primary: inner });
  expect(await listWorktrees(inner)).toMatchObject([{ path: inner }]);
});
