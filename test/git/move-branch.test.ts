import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { buildMerge } from "../../src/git/merge.ts";
import { moveBranch } from "../../src/git/move-branch.ts";
import { isLocked } from "../../src/store/lock.ts";
import { gitWorld } from "./world.ts";

async function readyToLand(files = { "a.txt": "one\n", "b.txt": "one\n" }) {
  const world = gitWorld(files);
  const tree = await world.writer();
  const head = tree.commit({ "a.txt": "two\n", "nëw file": "new\n" });
  const { commit } = await buildMerge(world.repo.path, { onto: world.base, head, message: "Land" });
  const move = { branch: "main", from: world.base, to: commit };
  const land = (guard = () => {}) => moveBranch(world.repo.path, { ...move, guard });
  return { ...world, head, move, land, tip: () => world.repo.git("rev-parse", "main") };
}

test("a merge is a new commit, a squash has one parent, and conflicts are named", async () => {
  const { repo, base, head, move, land } = await readyToLand();
  const squashed = await buildMerge(repo.path, { onto: base, head, message: "Land", squash: true });
  expect(repo.git("log", "-1", "--format=%P", move.to)).toBe(`${base} ${head}`);
  expect(repo.git("log", "-1", "--format=%P %T", squashed.commit)).toBe(`${base} ${squashed.tree}`);

  const onto = repo.commit({ "nëw file": "other\n" });
  expect(await buildMerge(repo.path, { onto, head, message: "Land" })).toEqual({ conflicts: ["nëw file"] });
  expect(await land()).toEqual({ outcome: "stale" });
});

test("landing moves ref, index and files together, and never over the user's work", async () => {
  const { repo, base, move, land, tip } = await readyToLand();
  repo.git("config", "merge.autoStash", "true");
  repo.git("config", "branch.main.mergeOptions", "--squash");
  const blockedBy = (file) => ({
    outcome: "blocked",
    checkout: repo.path,
    reason: expect.stringContaining(file),
  });

  repo.write({ "a.txt": "mine\n", "b.txt": "mine\n" });
  expect(await land()).toEqual(blockedBy("a.txt"));
  repo.write({ "a.txt": "one\n", "nëw file": "ignored\n", ".git/info/exclude": "nëw*\n" });
  expect(await land()).toEqual(blockedBy("nëw file"));
  repo.write({ "nëw file": null });
  await expect(land(() => expect.fail("discarded"))).rejects.toThrow("discarded");
  expect(tip()).toBe(base);

  expect(await land()).toEqual({ outcome: "moved" });
  expect([tip(), repo.git("status", "--porcelain")]).toEqual([move.to, " M b.txt"]);
  repo.commit({});
  expect(await land()).toEqual({ outcome: "moved" });
});

test("a branch lands wherever it is checked out, or nowhere, but not during a rebase or bisect", async () => {
  const { repo, base, move, land, tip, place, checkout } = await readyToLand();
  expect(() => repo.git("rebase", "--root", "--exec", "false")).toThrow();
  expect(await land()).toMatchObject({ outcome: "blocked", reason: expect.stringContaining("rebase") });
  repo.git("rebase", "--abort");
  repo.git("bisect", "start");
  expect(await land()).toMatchObject({ outcome: "blocked", reason: expect.stringContaining("bisect") });
  repo.git("bisect", "reset");

  repo.git("checkout", "-b", "other");
  expect(await land()).toEqual({ outcome: "moved" });
  expect([tip(), repo.read("a.txt")]).toEqual([move.to, "one\n"]);

  repo.git("worktree", "add", "-B", "main", place("main"), base);
  expect(await land()).toEqual({ outcome: "moved" });
  expect([tip(), checkout(place("main")).git("status", "--porcelain")]).toEqual([move.to, ""]);
});

test("a landing whose caller is killed halfway still finishes, and the next one waits for it", async () => {
  const world = await readyToLand({ "a.txt": "one\n", ".gitattributes": "a.txt filter=slow\n" });
  const { repo, root, move } = world;
  const pause = `: > '${root}/began'; until [ -e '${root}/go' ]; do sleep 0.02; done; echo noise >&2; cat`;
  repo.git("config", "filter.slow.smudge", pause);

  const script = `import(${JSON.stringify(resolve("src/git/move-branch.ts"))}).then(({ moveBranch }) =>
    moveBranch(process.cwd(), { ...${JSON.stringify(move)}, guard() {} }))`;
  const tsx = createRequire(import.meta.url).resolve("tsx");
  const caller = world.spawn([process.execPath, "--import", tsx, "-e", script]);
  await world.waitFor(() => world.exists("began"));
  process.kill(caller.pid, "SIGKILL");
  await caller.finished;

  const lockFile = readdirSync(`${repo.path}/.git/deskmoot`).find((name) => name.startsWith("branch-"));
  expect(isLocked(`${repo.path}/.git/deskmoot/${lockFile}`)).toBe(true);
  const again = world.land(() => expect.fail("The branch would move twice."));
  world.write({ go: "" });
  expect(await again).toEqual({ outcome: "moved" });
  expect([world.tip(), repo.git("status", "--porcelain")]).toEqual([move.to, ""]);
});
