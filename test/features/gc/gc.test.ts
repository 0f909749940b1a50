import { readdirSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { slotLockFile } from "../../../src/engine/limits.ts";
import { overCap } from "../../../src/features/gc/logs.ts";
import { isLocked, removeLock, tryLock } from "../../../src/store/lock.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";
import { sourceProgram } from "../../support/source-program.ts";

function shopWith(policy = "") {
  const world = scratch();
  const shop = world.repository();
  world.agents({
    driver: `grep -q Stuck && echo '{"decision":"blocked","summary":"Which?"}' || echo work > "$DESKMOOT_JOB.txt"`,
    reviewer: `echo '{"decision":"approved","summary":"Fine."}'`,
    loud: "cat > /dev/null; yes event | head -n 400000 >&2; echo Said.",
  });
  world.write({
    [`${world.desk}/work/shop/project.yaml`]: `project: shop\nrepository: ${shop.path}\ncheck: "true"\n${policy}`,
  });

  const call = inProcess(world);
  const run = async (goal, flags = "") =>
    (await call(`run ${goal} --repo shop --reviewer reviewer ${flags}`)).output;
  const gc = async (flags = "") => (await call(`gc ${flags}`)).output;
  const logged = () => new Set(readdirSync(`${world.desk}/.deskmoot/attempts`).map((id) => id.split(".")[0]));
  return { world, shop, call, run, gc, logged };
}

test("gc clears what has landed, and nothing unmerged, uncommitted or in use", async () => {
  const { world, shop, call, run, gc, logged } = shopWith('teardown: basename "$PWD" >> "$HOME/down"\n');
  const landed = await run("Landed", "--merge");
  const [waiting, paused] = [await run("Waiting"), await run("Stuck")];
  const [squashed, later] = [await run("Squashed"), await run("Later")];
  for (const { task, branch } of [squashed, later]) {
    shop.git("merge", "--squash", branch);
    shop.commit({}, "Squash");
    await call(`task import shop ${task} --proof squashed`);
  }
  shop.git("branch", "mine");
  const leftover = join(dirname(waiting.worktree), `.review-${landed.root}.review-1`);
  shop.git("worktree", "add", "--detach", leftover);
  const reasonFor = async (name) => (await gc("--dry-run")).find((each) => each.name === name).reason;

  world.checkout(paused.worktree).write({ "big.bin": "x".repeat(3 * 1024 * 1024) });
  const { stdout } = await world.cli("gc --dry-run");
  expect(stdout).toMatch(
    new RegExp(`kept +worktree +3.0 MB +${paused.worktree}: shop/${paused.task} is paused`),
  );
  expect(stdout).toMatch(new RegExp(`kept +branch +[1-9]\\d* KB +${waiting.branch}: .* has yet to land`));
  expect(stdout).toMatch(/kept +logs +\d+ KB +of unfinished work: .*KB would go, and 3\.\d MB stays\.\n$/s);

  world.checkout(later.worktree).write({ "notes.txt": "mine" });
  expect(await reasonFor(later.worktree)).toContain("uncommitted work (notes.txt)");
  world.checkout(later.worktree).commit({});
  expect(await reasonFor(later.worktree)).toContain("commits that main lacks");

  shop.git("worktree", "lock", squashed.worktree);
  expect(await reasonFor(squashed.worktree)).toContain("locked");
  shop.git("worktree", "unlock", squashed.worktree);
  const visitor = world.spawn(["sleep", "600"], { cwd: squashed.worktree });
  expect(await reasonFor(squashed.worktree)).toContain(`process ${visitor.child.pid}`);
  visitor.child.kill();
  await visitor.finished;

  // Release 0.1.0 kept such worktrees for its checks.
  shop.git("worktree", "add", "--detach", join(dirname(waiting.worktree), ".check-4f1c2a-1"));
  const slot = tryLock(slotLockFile(world.env, "check", 1));
  const checker = (await gc("--dry-run")).find(({ name }) => name.includes(".check-") && name.endsWith("-1"));
  expect(checker).toMatchObject({ outcome: "kept", reason: "it is in use" });
  slot.release();

  const namesOf = (swept, wanted) =>
    swept.filter(({ outcome }) => outcome === wanted).map(({ name }) => name);
  const foretold = namesOf(await gc("--dry-run"), "removable");
  expect(foretold.toSorted()).toEqual(
    [landed.branch, squashed.worktree, squashed.branch, checker.name, leftover].sort(),
  );
  expect(namesOf(await gc(), "removed")).toEqual(foretold);

  expect(shop.git("branch", "--format=%(refname:short)").split("\n").sort()).toEqual(
    ["main", "mine", waiting.branch, paused.branch, later.branch].sort(),
  );
  expect([waiting, paused, later, squashed].map(({ worktree }) => world.exists(worktree))).toEqual([
    true,
    true,
    true,
    false,
  ]);
  expect(world.read("home/down")).toContain(`${basename(squashed.worktree)}\n${basename(checker.name)}\n`);
  expect(logged().size).toBe(5);

  const swept = await gc("--older-than 1ms");
  expect(swept).toContainEqual(expect.objectContaining({ kind: "locks", outcome: "removed" }));
  expect(logged()).toEqual(new Set([waiting.root, paused.root]));
  expect(world.exists((await call(`task open shop ${waiting.task}`)).output.checks[0].log)).toBe(true);

  expect((await call(`task land shop ${waiting.task}`)).output.outcome).toBe("merged");
  expect((await call(`task diff shop ${landed.task}`)).output.files).toHaveLength(1);
  expect(await call(`job logs ${landed.root}`)).toMatchObject({ status: 0 });
  expect((await world.cli("gc")).stdout).toContain(`removed  branch    ${waiting.branch}`);
}, 120_000);

test("logs are trimmed and capped with nobody calling gc", async () => {
  const { world, call, run, logged } = shopWith();
  const paused = await run("Stuck");
  const local = `${world.desk}/.deskmoot`;
  for (let number = 0; number < 120; number++)
    world.write({ [`${local}/attempts/run-${number}.ask/1/stdout`]: "x" });
  utimesSync(`${local}/tidied`, 0, 0);

  const { output } = await call(["agent", "ask", "loud", `Speak\n${"a long prompt\n".repeat(20_000)}`]);
  expect(output.answer).toContain("Said.");
  expect(logged().size).toBe(101);
  expect(logged()).toContain(paused.root);

  const attempt = `${local}/attempts/${output.job}/1`;
  expect(statSync(`${attempt}/stderr`).size).toBeLessThan(1024 * 1024);
  expect(statSync(`${attempt}/input`).size).toBeLessThan(128 * 1024);
  expect(statSync(`${attempt}/input`).mode & 0o777).toBe(0o600);
});

test("the cap on bytes takes the oldest logs, and spares the newest", () => {
  const logs = (...megabytes) =>
    megabytes.map((size, age) => ({ bytes: size * 1024 ** 2, writtenAt: 9 - age }));
  expect(overCap(logs(100, 100, 100, 1), 0).map(({ writtenAt }) => writtenAt)).toEqual([7, 6]);
  expect(overCap(logs(900), 0)).toEqual([]);
});

test("a lock's file goes only while nobody holds it", () => {
  const world = scratch();
  const file = join(world.root, "locks/one.lock");
  const lock = tryLock(file);
  removeLock(file);
  expect(isLocked(file)).toBe(true);

  lock.release();
  removeLock(file);
  expect(world.exists(file)).toBe(false);
});

test("locks still exclude while their files are being removed", async () => {
  const world = scratch();
  world.write({ "home/count": "0" });
  const counter = sourceProgram(
    world,
    `import { readFileSync, writeFileSync } from "node:fs";
    import { removeLock, withLock, withLockSync } from "./src/store/lock.ts";
    const add = () => writeFileSync("count", String(Number(readFileSync("count", "utf8")) + 1));
    for (let round = 0; round < 200; round++) {
      withLockSync("a.lock", "count", add);
      removeLock("a.lock");
      await withLock("a.lock", async () => add());
    }`,
  );

  await Promise.all([1, 2, 3].map(() => world.spawn(counter).finished));
  expect(world.read("home/count")).toBe("1200");
});
