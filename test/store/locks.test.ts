import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { expect, test } from "vitest";
import { acquireLock, isLocked, tryLock } from "../../src/store/lock.ts";
import { Store } from "../../src/store/store.ts";
import { scratch } from "../support/scratch.ts";
import { sourceProgram } from "../support/source-program.ts";

const LOCK_MODULE = JSON.stringify(resolve("src/store/lock.ts"));
const STORE_MODULE = JSON.stringify(resolve("src/store/store.ts"));

const ANY = { noun: "record", schema: v.looseObject({}) };
const WITH_STORE = `
  import * as v from "valibot";
  import { Store } from ${STORE_MODULE};
  const store = new Store(process.argv[2]);
  const ANY = { noun: "record", schema: v.looseObject({}) };`;

test("a stopped holder keeps its lock, and a killed one frees it at once", async () => {
  const world = scratch();
  const file = join(world.root, "a.lock");
  expect(isLocked(file)).toBe(false);
  expect(world.exists(file)).toBe(false);

  const program = sourceProgram(
    world,
    `
    import { tryLock } from ${LOCK_MODULE};
    console.log(Boolean(tryLock(process.argv[2])));
    setInterval(() => {}, 1000);`,
  );
  const holder = world.spawn([...program, file]);
  await world.waitFor(() => holder.stdout === "true\n");

  holder.kill("SIGSTOP");
  expect(isLocked(file)).toBe(true);
  await expect(acquireLock(file, AbortSignal.timeout(200))).rejects.toThrow(/abort/);

  holder.kill("SIGKILL");
  await holder.finished;
  const lock = tryLock(file);
  expect(lock).toBeDefined();
  expect(tryLock(file)).toBeUndefined();
  lock.release();
  expect(isLocked(file)).toBe(false);
});

test("asking whether a lock is held never keeps another from taking it", async () => {
  const world = scratch();
  const file = join(world.root, "a.lock");
  tryLock(file).release();
  const program = sourceProgram(
    world,
    `
    import { isLocked } from ${LOCK_MODULE};
    console.log("asking");
    setInterval(() => { for (let n = 0; n < 200; n++) isLocked(process.argv[2]); }, 1);`,
  );
  const asker = world.spawn([...program, file]);
  await world.waitFor(() => asker.stdout);

  let refused = 0;
  for (let attempt = 0; attempt < 3000; attempt++) {
    const lock = tryLock(file);
    if (lock) lock.release();
    else refused++;
  }
  expect(refused).toBe(0);
});

test("of writers at once, none loses an update and one alone creates a record", async () => {
  const world = scratch();
  const program = sourceProgram(
    world,
    `${WITH_STORE}
    for (let n = 0; n < 25; n++) {
      store.update(ANY, "count.yaml", (record) => ({ count: (record?.count ?? 0) + 1 }));
      if (store.create(ANY, "made/" + n + ".yaml", { by: process.pid })) console.log(n);
    }`,
  );
  const writers = await Promise.all([1, 2, 3, 4].map(() => world.spawn([...program, world.desk]).finished));

  expect(writers.map(({ stderr }) => stderr).join("")).toBe("");
  expect(new Store(world.desk).find(ANY, "count.yaml")).toEqual({ count: 100 });
  expect(writers.flatMap(({ stdout }) => stdout.match(/\d+/g) ?? [])).toHaveLength(25);
  expect(readdirSync(join(world.desk, "made"))).toHaveLength(25);
});

test("a writer killed at any moment leaves a whole record, with all that it reported as saved", async () => {
  const world = scratch();
  const store = new Store(world.desk);
  const program = sourceProgram(
    world,
    `${WITH_STORE}
    import { writeSync } from "node:fs";
    const next = (record) => ({ text: "x".repeat(100_000), count: (record?.count ?? 0) + 1 });
    for (;;) writeSync(1, store.update(ANY, "a.yaml", next).count + " ");`,
  );

  for (let round = 0; round < 4; round++) {
    const writer = world.spawn([...program, world.desk]);
    await world.waitFor(() => writer.stdout);
    writer.kill("SIGKILL");
    const reported = Number((await writer.finished).stdout.trim().split(" ").at(-1));

    const record = store.update(ANY, "a.yaml", (current) => current);
    expect(record.text).toHaveLength(100_000);
    expect([reported, reported + 1]).toContain(record.count);
    expect(store.names(".")).toEqual(["a.yaml"]);
  }
});
