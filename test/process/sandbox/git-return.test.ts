import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { saveLeftOut } from "../../../src/engine/workspaces/left-out.ts";
import { removeWorktree } from "../../../src/git/worktrees.ts";
import { gitAccess } from "../../../src/process/sandbox/private-git.ts";
import { privateGitOf } from "../../../src/process/sandbox/private-git-files.ts";
import { importJobCommitsAndTell } from "../../../src/process/sandbox/private-git-import.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

/** A worktree whose jobs find their private folder as on macOS, where nothing can be mounted. */
function unmounted(prepare = () => {}) {
  const world = scratch();
  world.write({ "home/.gitconfig": "[user]\nname = Tester\nemail = tester@example.invalid\n" });
  const repo = world.repository({ "a.txt": "a\n", "deep/b.txt": "b\n" });
  prepare(world, repo);
  const worktree = join(world.root, "task");
  repo.git("worktree", "add", "-b", "task", worktree);
  const own = privateGitOf(worktree, "writer");

  return {
    world,
    repo,
    own,
    tree: world.checkout("task"),
    async job(script) {
      const access = await gitAccess({ env: world.env, worktree, side: "writer", purpose: "agent" }, false);
      const { argv, env } = access.wrap({
        argv: ["sh", "-ec", script],
        env: { ...world.env, ...access.env },
      });
      return execFileSync(argv[0], argv.slice(1), { cwd: worktree, env, encoding: "utf8" });
    },
    async bringBack() {
      const notices = [];
      await importJobCommitsAndTell(worktree, (notice) => notices.push(notice));
      return notices.join("\n");
    },
  };
}

test("without mounts, a job's commits come back, also twice, and its stash and other repositories stay its own", async () => {
  const { repo, own, tree, job, bringBack } = unmounted();
  await job(`echo new > deep/b.txt; git -C deep commit -qam Own; echo aside > a.txt; git stash -q
    git init -q ../other; cd ../other; git commit -q --allow-empty -m Other`);
  expect(repo.git("log", "--all", "--format=%s")).not.toMatch(/Own|Other/);

  const note = join(own.home, "handover.json");
  const beforeTheKill = readFileSync(note);
  await bringBack();
  writeFileSync(note, beforeTheKill);
  expect(await bringBack()).toContain("in its stash");
  expect([tree.git("log", "-1", "--format=%s"), tree.git("status", "--porcelain")]).toEqual(["Own", ""]);

  tree.commit({ "persons.txt": "" });
  expect(await job("git stash pop -q; cat a.txt; git ls-files")).toMatch(/^aside\n.*persons.txt/s);
  expect(await bringBack()).toBe("");
});

test("a job's commit is named if a person committed first, and damage leaves the branch alone", async () => {
  const { world, repo, own, tree, job, bringBack } = unmounted();
  const id = (await job("git commit -q --allow-empty -m Own; git rev-parse HEAD")).trim();
  tree.commit({ "persons.txt": "" });
  const persons = tree.git("rev-parse", "HEAD");
  expect(await bringBack()).toContain(id);
  expect(repo.git("log", "-1", "--format=%s", id)).toBe("Own");

  world.write({ precious: "mine\n" });
  await job(`cd ${own.folder}; echo ${"1".repeat(40)} > refs/heads/task
    for name in config index packed-refs COMMIT_EDITMSG; do ln -sf ${world.root}/precious $name; done`);
  expect(await bringBack()).toContain("damaged");
  expect((await job("git rev-parse HEAD")).trim()).toBe(persons);
  expect([tree.git("rev-parse", "HEAD"), world.read("precious")]).toEqual([persons, "mine\n"]);
});

test.each(["checked out", "absent"])(
  "work in a submodule outlasts its worktree, if the user's copy is %s",
  async (copy) => {
    const submodule = ["-c", "protocol.file.allow=always", "submodule", "--quiet"];
    const { world, repo, tree, job, bringBack } = unmounted((world, repo) => {
      repo.git(...submodule, "add", world.repository({ "lib.js": "lib" }, { name: "library" }).path, "lib");
      repo.commit({});
    });
    if (copy === "absent") repo.git(...submodule, "deinit", "lib");
    tree.git(...submodule, "update", "--init");
    const save = () => saveLeftOut(new Store(world.desk), tree.path);
    expect(await save()).toBeUndefined();

    for (const words of ["stashed by hand", "stashed later"]) {
      tree.write({ "lib/lib.js": words });
      tree.git("-C", "lib", "stash");
    }
    await job(`cd lib; echo stashed by a job > lib.js; git stash -q
    git switch -qc aside; echo committed > lib.js; git commit -qam Aside; git checkout -q HEAD~`);
    await bringBack();
    const { notice } = await save();
    expect(await save()).toBeUndefined();
    await removeWorktree(repo.path, tree.path);

    const kept = [...notice.matchAll(/kept in (.+) as (\S+),/g)];
    expect(kept.map(([, keeper, ref]) => repo.git("-C", keeper, "show", `${ref}:lib.js`)).sort()).toEqual([
      "committed",
      "stashed by a job",
      "stashed by hand",
      "stashed later",
    ]);
    expect(kept[0][1] === join(repo.path, "lib")).toBe(copy === "checked out");
  },
);
