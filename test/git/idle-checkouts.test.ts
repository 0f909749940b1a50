import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ensureDetachedWorktree, removeWorktree } from "../../src/git/worktrees.ts";
import { gitWorld } from "./world.ts";

/** Long names make the index large enough with few files. */
const PADDING = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`pad/${"x".repeat(220)}${n}`, ""]));
const FILES = {
  ".gitignore": "out\n",
  "a/one": "41\n",
  "a/two": "2\n",
  "b/one": "42\n",
  "c/d/e": "e\n",
  z: "z\n",
};

function idleWorld(files = {}) {
  const world = gitWorld({ ...PADDING, ...FILES, ...files });
  const { repo, place, root, env } = world;
  const busy = new Set();
  const idle = { folder: join(root, "caches/checkouts"), isInUse: (path) => busy.has(path) };
  const witness = (path) => lstatSync(join(path, Object.keys(PADDING)[0])).ctimeMs;
  let count = 0;

  /** Uses a worktree of HEAD and removes it, and makes the next one after `meanwhile`. */
  async function reuse(script, meanwhile = (_path) => {}) {
    const [used, next, clone] = ["used", "next", "clone"].map((name) => place(`${name}-${count++}`));
    await ensureDetachedWorktree(repo.path, { path: used, commit: repo.git("rev-parse", "HEAD"), idle });
    const stamp = witness(used);
    execFileSync("sh", ["-ec", script], { cwd: used, env });
    meanwhile(used);
    await removeWorktree(repo.path, used, idle);

    await ensureDetachedWorktree(repo.path, { path: next, commit: repo.git("rev-parse", "HEAD"), idle });
    repo.git("worktree", "add", "--detach", clone);
    expect(contentsOf(next)).toEqual(contentsOf(clone));
    expect(world.checkout(next).git("diff-files", "--name-only")).toBe("");
    return { path: next, wasReused: witness(next) === stamp };
  }
  return { ...world, idle, busy, reuse };
}

function contentsOf(top) {
  const paths = readdirSync(top, { recursive: true }).filter((path) => path !== ".git");
  return paths.sort().map((path) => {
    const file = join(top, path);
    const stats = lstatSync(file);
    const content = stats.isFile()
      ? readFileSync(file, "utf8")
      : stats.isSymbolicLink() && readlinkSync(file);
    return [path, stats.mode, stats.nlink, content];
  });
}

test("a used checkout becomes the same as a new one, whatever was done in it", async () => {
  const { repo, reuse, root, read } = idleWorld();
  repo.git("config", "core.trustctime", "false");
  const { path, wasReused } = await reuse(
    `touch -r a/one stamp; echo 42 | dd of=a/one conv=notrunc 2>/dev/null; touch -r stamp a/one
    git update-index --skip-worktree a/one
    mkdir -p out/deep empty pad/.git '${root}/outside'; echo kept > '${root}/outside/e'
    mkfifo pad/pipe; ln a/two '${root}/link'; chmod 444 z; chmod 700 b; chmod 500 out
    rm -r c/d; ln -s '${root}/outside' c/d; echo '* text eol=crlf' > a/.gitattributes`,
    () => repo.commit({ "a/new": "new\n", "b/one": "43\n" }),
  );

  expect(wasReused).toBe(true);
  expect(read("outside/e")).toBe("kept\n");
  const times = repo
    .git("ls-files")
    .split("\n")
    .map((file) => lstatSync(join(path, file)).mtimeMs);
  const isBehind = (time, index) => time < times[index - 1];
  expect(times.filter(isBehind)).toEqual([]);
});

test("folders that changed places do not keep each other's files", async () => {
  expect(await idleWorld().reuse("mv a t; mv b a; mv t b; mv c pad/c")).toMatchObject({ wasReused: true });
});

test("a filter's files are written again, and other attributes or settings call for a new checkout", async () => {
  const { repo, reuse, write, root } = idleWorld({ ".gitattributes": "z filter=mood\n" });
  write({ mood: "one\n" });
  repo.git("config", "filter.mood.smudge", `cat >/dev/null; cat '${root}/mood'`);
  repo.git("config", "filter.mood.clean", "cat >/dev/null; echo z");

  expect(await reuse("", () => write({ mood: "two\n" }))).toMatchObject({ wasReused: true });
  expect(await reuse("", () => repo.commit({ "a/.gitattributes": "* eol=crlf\n" }))).toMatchObject({
    wasReused: false,
  });
  expect(await reuse("", () => repo.git("config", "core.autocrlf", "true"))).toMatchObject({
    wasReused: false,
  });
});

test("a checkout in which a process still works is deleted, and only three are kept", async () => {
  const { repo, reuse, busy, idle, place, base } = idleWorld();
  expect(await reuse("", (path) => busy.add(path))).toMatchObject({ wasReused: false });

  const paths = ["1", "2", "3", "4"].map(place);
  for (const path of paths) await ensureDetachedWorktree(repo.path, { path, commit: base, idle });
  for (const path of paths) await removeWorktree(repo.path, path, idle);
  expect(readdirSync(idle.folder)).toHaveLength(3);
});
