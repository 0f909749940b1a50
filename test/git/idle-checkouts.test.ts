import { execFileSync, spawn } from "node:child_process";
import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as anywhere, expect, onTestFinished, vi } from "vitest";
import { gitDirAt } from "../../src/git/layout.ts";
import { stampsEveryChange } from "../../src/git/seal.ts";
import { ensureDetachedWorktree, removeWorktree } from "../../src/git/worktrees.ts";
import { gitWorld } from "./world.ts";

const test = anywhere.runIf(stampsEveryChange(tmpdir()));
const onLinux = anywhere.runIf(process.platform === "linux" && stampsEveryChange(tmpdir()));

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
  repo.git("config", "core.splitIndex", "true");
  const { path, wasReused } = await reuse(
    `touch -r a/one stamp; echo 42 | dd of=a/one conv=notrunc 2>/dev/null; touch -r stamp a/one
    git update-index --skip-worktree a/one
    mkdir -p out/deep empty pad/.git '${root}/outside'; echo kept > '${root}/outside/e'
    mkfifo pad/pipe; ln a/two '${root}/link'; chmod 444 z; chmod 700 b; chmod 500 out
    rm -r c/d; ln -s '${root}/outside' c/d; echo '* text eol=crlf' > a/.gitattributes`,
    () => repo.commit({ "a/new": "new\n", "b/one": "43\n" }),
  );

  expect(wasReused).toBe(true);
  expect(readdirSync(gitDirAt(path)).filter((name) => name.startsWith("sharedindex."))).toEqual([]);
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
  const { repo, reuse, write, root, idle } = idleWorld({ ".gitattributes": "z filter=mood\n" });
  write({ mood: "one\n" });
  repo.git("config", "filter.mood.smudge", `cat >/dev/null; cat '${root}/mood'`);
  repo.git("config", "filter.mood.clean", "cat >/dev/null; echo z");

  const next = await reuse("", () => write({ mood: "two\n" }));
  expect(next.wasReused).toBe(true);
  await removeWorktree(repo.path, next.path, idle);
  const kept = join(idle.folder, readdirSync(idle.folder)[0]);
  expect([existsSync(join(kept, "a/one")), existsSync(join(kept, "z"))]).toEqual([true, false]);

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

onLinux("a checkout is not kept while a process that works elsewhere has one of its files open", async () => {
  const { reuse, env } = idleWorld();
  const { wasReused } = await reuse("", (path) => {
    const file = openSync(join(path, "z"), "a");
    const daemon = spawn("sleep", ["60"], { cwd: "/", env, stdio: ["ignore", file, "ignore"] });
    onTestFinished(() => void daemon.kill());
    closeSync(file);
  });
  expect(wasReused).toBe(false);
});

onLinux("a tmpfs is not trusted to note every write", () => {
  expect(stampsEveryChange("/dev/shm")).toBe(false);
});

test("a checkout is not kept once the clock was set back", async () => {
  const now = Date.now;
  const clock = vi.spyOn(Date, "now");
  onTestFinished(() => clock.mockRestore());
  const { wasReused } = await idleWorld().reuse("", () => clock.mockImplementation(() => now() - 5000));
  expect(wasReused).toBe(false);
});

test("names that differ only in case call for a new checkout where case is ignored", async () => {
  const { repo, reuse } = idleWorld();
  repo.git("config", "core.ignoreCase", "true");
  const { wasReused } = await reuse("", () => {
    repo.git("update-index", "--add", "--cacheinfo", `100644,${repo.git("rev-parse", ":z")},Z`);
    repo.git("commit", "-m", "Add a twin");
  });
  expect(wasReused).toBe(false);
});

onLinux("neither a name that is not UTF-8 nor a half-deleted idle checkout fails the next one", async () => {
  const { repo, idle, place, base, env } = idleWorld();
  const make = (name, commit) => ensureDetachedWorktree(repo.path, { path: place(name), commit, idle });
  await make("used", base);
  await removeWorktree(repo.path, place("used"), idle);

  const script = `touch "$(printf 'caf\\351')"; git add .; git commit -qm Latin`;
  execFileSync("sh", ["-ec", script], { cwd: repo.path, env });
  await make("latin", repo.git("rev-parse", "HEAD"));
  expect(readdirSync(place("latin"), "latin1")).toContain("café");

  rmSync(join(idle.folder, readdirSync(idle.folder)[0], ".git/index"));
  await make("next", base);
  expect(readFileSync(join(place("next"), "z"), "utf8")).toBe("z\n");
});

anywhere("a replace ref, which no clone gets, changes no file of a checkout", async () => {
  const { repo, place, base } = gitWorld({ fails: "no\n", passes: "yes\n" });
  repo.git("config", "core.useReplaceRefs", "true");
  repo.git("replace", repo.git("rev-parse", ":fails"), repo.git("rev-parse", ":passes"));
  await ensureDetachedWorktree(repo.path, { path: place("check"), commit: base });
  expect(readFileSync(join(place("check"), "fails"), "utf8")).toBe("no\n");
});
