import { readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, gitVersion, withoutGitLocation } from "../../src/git/git.ts";
import { changedByHand } from "../../src/git/log.ts";
import { commitFolder, initRepository } from "../../src/git/own-repository.ts";
import * as read from "../../src/git/repository.ts";
import { checkoutFingerprint, restoreFiles, uncommittedPaths, untrackedPaths } from "../../src/git/status.ts";
import { gitWorld } from "./world.ts";

test("a repository is found from a subfolder, a linked worktree, a detached HEAD and before any commit", async () => {
  const world = gitWorld({ "src/a.txt": "" });
  const { repo, base } = world;
  const found = { checkout: repo.path, primary: repo.path, branch: "main", head: base };
  expect(await read.findRepository(join(repo.path, "src"))).toEqual(found);

  const { path } = await world.writer();
  expect(await read.findRepository(path)).toEqual({ ...found, checkout: path, branch: "task" });

  repo.git("checkout", "--detach");
  expect(await read.findRepository(repo.path)).toEqual({ ...found, branch: undefined });

  const empty = world.repository(null, { name: "empty" });
  expect(await read.findRepository(empty.path)).toMatchObject({ branch: "main", head: undefined });
  expect(await read.findRepository(world.home)).toBeUndefined();

  repo.git("clone", "--bare", ".", join(world.root, "bare/.git"));
  world.checkout("bare").git("worktree", "add", "main", "main");
  expect((await read.findRepository(join(world.root, "bare/main"))).primary).toBe(
    join(world.root, "bare/main"),
  );

  process.env.GIT_TEST_ASSUME_DIFFERENT_OWNER = "1";
  await expect(read.findRepository(repo.path)).rejects.toMatchObject({ code: "dubious-ownership" });
});

test("commits and their files are read, whatever a calling hook has exported", async () => {
  const world = gitWorld({ "docs/règles.md": "Be kind.\n", empty: "" });
  const { repo, base } = world;
  symlinkSync("docs/règles.md", join(repo.path, "AGENTS.md"));
  symlinkSync("../outside", join(repo.path, "out"));
  const head = repo.commit({});
  repo.git("remote", "add", "fork", "../fork");
  repo.git("remote", "add", "origin", "../origin");
  const other = world.repository({ b: "" }, { name: "other" });
  Object.assign(process.env, {
    GIT_DIR: join(other.path, ".git"),
    GIT_INDEX_FILE: join(other.path, ".git/index"),
  });

  expect(withoutGitLocation(process.env)).toEqual(world.env);
  expect(await uncommittedPaths(repo.path)).toEqual([]);
  expect(await read.branchTip(repo.path, "main")).toBe(head);
  for (const name of ["nope", "main~1"]) expect(await read.branchTip(repo.path, name)).toBeUndefined();
  expect(await read.resolveCommit(repo.path, "--all")).toBeUndefined();
  expect(await read.isAncestor(repo.path, base, head)).toBe(true);
  expect(await read.isAncestor(repo.path, head, base)).toBe(false);
  expect(await read.mergeBase(repo.path, base, head)).toBe(base);
  expect(await read.treeOf(repo.path, head)).toBe(repo.git("rev-parse", "HEAD^{tree}"));
  expect(await read.filesAtTop(repo.path, head)).toEqual(["AGENTS.md", "docs", "empty", "out"]);
  expect(await read.remoteUrls(repo.path)).toEqual(["../origin", "../fork"]);

  const files = ["AGENTS.md", "empty", "docs", "out", "nope"].map((path) =>
    read.readFileAt(repo.path, head, path),
  );
  expect(await Promise.all(files)).toEqual(["Be kind.\n", "", undefined, undefined, undefined]);
});

test("loose files are listed in spite of the user's settings, and a second edit shows", async () => {
  const { repo } = gitWorld({ "a.txt": "one\n", ".gitignore": "dist\n" });
  repo.git("config", "status.showUntrackedFiles", "no");
  repo.write({ "a.txt": "two\n", "nëw/b c": "", "dist/x": "" });
  expect(await uncommittedPaths(repo.path)).toEqual(["a.txt", "nëw/b c"]);
  expect(await untrackedPaths(repo.path)).toEqual(["dist/", "nëw/"]);
  expect(await untrackedPaths(repo.path, { pathspecs: ["dist"] })).toEqual(["dist/"]);

  const { stamps: before } = await checkoutFingerprint(repo.path);
  repo.write({ "a.txt": "three\n" });
  const { stamps: after } = await checkoutFingerprint(repo.path);
  expect(Object.keys(after).filter((path) => after[path] !== before[path])).toEqual(["a.txt"]);

  await restoreFiles(repo.path, ["a.txt"]);
  expect(await uncommittedPaths(repo.path)).toEqual(["nëw/b c"]);
});

test("reading the status never writes the index, so it cannot be in a commit's way", async () => {
  const { repo } = gitWorld({ "a.txt": "one\n" });
  const index = () => readFileSync(join(repo.path, ".git/index"));
  const before = index();
  utimesSync(join(repo.path, "a.txt"), 1, 1);

  expect(await uncommittedPaths(repo.path)).toEqual([]);
  expect(index()).toEqual(before);
  repo.git("status");
  expect(index()).not.toEqual(before);
});

test("what was committed or undone by hand is told from what landed", async () => {
  const { repo } = gitWorld();
  const start = repo.git("rev-parse", "HEAD");
  repo.commit({ "a b": "", c: "" });
  repo.commit({ d: "" });
  repo.write({ landed: "" });
  repo.git("add", "landed");
  repo.git("commit", "-m", "Land", "-m", "Deskmoot-Task: shop/one");

  expect(await changedByHand(repo.path, start, "HEAD")).toEqual(["d", "a b", "c"]);
  expect(await changedByHand(repo.path, "HEAD", "HEAD~2")).toEqual(["d"]);
});

test("a call that hangs is ended with its children, and a missing or old Git is named", async () => {
  const world = gitWorld();
  const hanging = git(world.repo.path, ["hang"], { config: ["alias.hang=!sleep 600"], timeoutMs: 100 });
  await expect(hanging).rejects.toMatchObject({ code: "git-timeout" });
  await world.waitFor(() => world.processes().length === 0);

  rmSync(join(world.bin, "git"));
  expect(await gitVersion()).toBeUndefined();
  await expect(read.findRepository(world.repo.path)).rejects.toMatchObject({ code: "git-missing" });

  world.write({
    "bin/git": '#!/bin/sh\ncase "$*" in *version) echo git version 2.9.5;; *) exit 129;; esac\n',
  });
  await expect(read.findRepository(world.repo.path)).rejects.toMatchObject({ code: "git-too-old" });
});

test("a folder's history needs no identity, hook or signer, and never reaches a repository around it", async () => {
  const world = gitWorld();
  world.repo.write({ "desk/desk.yaml": "" });
  const folder = join(world.repo.path, "desk");
  const save = () => commitFolder(folder, "Save", ["desk.yaml", "work"]);
  expect(await save()).toBe(false);

  await Promise.all([initRepository(folder), initRepository(folder)]);
  const desk = world.checkout(folder);
  desk.git("config", "commit.gpgsign", "true");
  desk.write({ "mine.txt": "" });
  desk.git("add", "mine.txt");
  desk.write({ ".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n" });
  const outcomes = await Promise.all([save(), save()]);

  expect(outcomes.sort()).toEqual([false, true]);
  expect(desk.git("log", "--format=%s, %an <%ae>")).toBe("Save, Deskmoot <deskmoot@localhost>");
  expect(desk.git("status", "--short")).toBe("A  mine.txt");
  expect(world.repo.git("rev-parse", "HEAD")).toBe(world.base);
});
