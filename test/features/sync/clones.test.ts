import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createSeat } from "../../../src/desk/seats/seat.ts";
import { findTask, updateTask } from "../../../src/desk/tasks/task.ts";
import { Store } from "../../../src/store/store.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";
import { size, slowTest } from "../../support/size.ts";

const SEATS = ["ann@shop", "bob@shop", "eve@shop"];
const TASKS = ["cart", "tax"];

/** Three clones of one Desk, with a thread, a task to give away and a task in progress. */
async function threeClones() {
  const world = await scratch();
  const git = async (...args) => {
    const { status, stdout, stderr } = await world.spawn(["git", ...args], { cwd: world.root }).finished;
    expect(status, stderr).toBe(0);
    return stdout;
  };
  const cloneAt = (name) => {
    const root = join(world.root, name);
    const call = inProcess({ ...world, env: { ...world.env, ATDD_WORKFLOW_ROOT: root } });
    const must = async (line) => {
      const { output, error } = await call(line);
      expect(error, line).toBeUndefined();
      return output;
    };
    return { root, call, must, desk: new Store(root) };
  };

  const clones = ["a", "b", "c"].map(cloneAt);
  const [{ root, must, desk }] = clones;
  await git("init", "--bare", "--initial-branch=main", "remote.git");
  await must(`init ${root} --git`);
  await git("-C", root, "checkout", "-B", "main");
  await git("-C", root, "remote", "add", "origin", join(world.root, "remote.git"));
  await must("project init shop");
  for (const address of ["main@shop", ...SEATS]) {
    const role = address === "main@shop" ? "main" : "driver";
    createSeat(desk, { address, role, project: "shop", worktree: world.home, branch: address.split("@")[0] });
  }
  for (const id of TASKS)
    await must(`task add shop ${id} --title ${id} --coordinator main@shop --done-when one --done-when two`);
  await must("task assign shop tax --assignee ann@shop --by main@shop");
  await must("task start shop tax --by ann@shop");
  await must("board add Ship --workflow release");
  const thread = await must("thread start --with main@shop,operator@desk --subject Plans");

  await must("sync");
  for (const clone of clones.slice(1)) await git("clone", "remote.git", clone.root);
  return { clones, git, thread: thread.id };
}

function filesOf({ root }) {
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)))
    .filter((path) => !/^\.(git|deskmoot|atdd-flow\/pi-inbox)\//.test(path));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(root, path), "utf8")]));
}

async function syncAll(clones) {
  for (const clone of [...clones, ...clones.slice(0, -1)]) await clone.must("sync");
}

/** Each writes `word` into the Desk, unless the Desk's rules refuse it. */
const CHANGES = {
  post: ({ must }, { word, thread }) =>
    must(`post ${thread} --from operator@desk --to main@shop --body ${word}`),
  note: ({ must }, { word }) => must(`workflow note release ${word} --author operator`),
  add: ({ call }, { word }) =>
    call(`task add shop extra --title ${word} --coordinator main@shop --done-when it`),
  checkpoint: ({ must }, { word }) => must(`checkpoint ann@shop --summary ${word} --next more`),
  block: ({ call }, { word, id }) => call(`task block shop ${id} --by main@shop --reason ${word}`),
  assign: ({ call }, { seat }) => call(`task assign shop cart --assignee ${seat} --by main@shop`),
  retitle: ({ desk }, { word, id }) => updateTask(desk, "shop", id, (task) => ({ ...task, title: word })),
  require: ({ desk }, { word, id }) =>
    updateTask(desk, "shop", id, (task) =>
      task.status === "review" ? task : { ...task, done_when: [...task.done_when, { text: word }] },
    ),
  async work({ call, desk }, { word, id }) {
    const { assignee = "main@shop", done_when } = findTask(desk, "shop", id);
    const item = done_when.findIndex(({ proof }) => !proof) + 1 || 1;
    for (const step of ["start", `prove --item ${item} --proof ${word}`, "review"])
      await call(`task ${step} shop ${id} --by ${assignee}`);
  },
};

const WORD = /word_\d+_/g;
const wordsIn = (clone) => new Set(Object.values(filesOf(clone)).join().match(WORD));

const turn = fc.record({
  clone: fc.nat(2),
  changes: fc.array(fc.tuple(fc.constantFrom(...Object.keys(CHANGES)), fc.constantFrom(...TASKS)), {
    minLength: 2,
    maxLength: 5,
  }),
  syncs: fc.boolean(),
});

slowTest(
  "three clones that change and sync at random end identical, with nothing lost",
  async () => {
    const property = fc.asyncProperty(fc.array(turn, { minLength: 14, maxLength: 18 }), async (turns) => {
      const { clones, git, thread } = await threeClones();
      const owed = new Set();
      let count = 0;

      for (const { clone: index, changes, syncs } of turns) {
        const clone = clones[index];
        for (const [kind, id] of changes) {
          const word = `word_${count++}_`;
          const before = wordsIn(clone);
          await CHANGES[kind](clone, { word, id, thread, seat: SEATS[index] });

          // What a machine saw and then wrote over was replaced, not lost.
          const after = wordsIn(clone);
          for (const seen of before) if (!after.has(seen)) owed.delete(seen);
          if (after.has(word)) owed.add(word);
        }
        if (syncs) await clone.must("sync");
      }
      await syncAll(clones);

      const files = filesOf(clones[0]);
      for (const clone of clones) {
        expect(filesOf(clone)).toEqual(files);
        expect(await git("-C", clone.root, "rev-parse", "HEAD")).toBe(
          await git("-C", "remote.git", "rev-parse", "main"),
        );
        expect(await git("-C", clone.root, "status", "--porcelain")).toBe("");
      }

      const kept = wordsIn(clones[0]);
      expect(owed.size).toBeGreaterThan(0);
      expect([...owed].filter((word) => !kept.has(word))).toEqual([]);
      expect(Object.values(files).join("\n")).not.toMatch(/<{7}|>{7}/);

      // Mail and notes never conflict, so they are in their own files and not merely in a conflict record.
      const conflicts = await clones[0].must("conflict list");
      expect(conflicts.filter(({ file }) => !file.startsWith("work/"))).toEqual([]);
      const { attention } = await clones[0].must("status");
      expect(attention.filter(({ kind }) => kind === "unreadable")).toEqual([]);
      for (const id of TASKS) {
        const { status, done_when } = findTask(clones[0].desk, "shop", id);
        expect(status === "review" && done_when.some(({ proof }) => !proof)).toBe(false);
      }
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 10),
      numRuns: size({ usual: 1, full: 2 }),
      endOnFailure: true,
    });
  },
  240_000,
);

test("a task given to two seats tells both once, and shows in status until it is dismissed", async () => {
  const { clones } = await threeClones();
  const [a, b, c] = clones;
  await a.must("task assign shop cart --assignee ann@shop --by main@shop");
  await b.must("task assign shop cart --assignee bob@shop --by main@shop");
  await c.must("task assign shop cart --assignee bob@shop --by main@shop");
  await syncAll(clones);

  const concerns = async ({ must }) =>
    (await must("status")).attention.filter(({ kind }) => kind === "conflict");
  const [{ id }] = await a.must("conflict list");
  for (const clone of clones) {
    expect(findTask(clone.desk, "shop", "cart").assignee).toBe("ann@shop");
    expect(await concerns(clone)).toMatchObject([
      { subject: "work/shop/tasks/cart.yaml", next: `deskmoot conflict show ${id}` },
    ]);
    for (const seat of ["ann@shop", "bob@shop"]) {
      const mail = JSON.stringify(await clone.must(`inbox ${seat}`));
      expect(mail.match(/given to both ann@shop and bob@shop/g)).toHaveLength(1);
    }
  }
  expect((await a.must(`conflict show ${id}`)).lost).toEqual([expect.stringContaining("assignee: bob@shop")]);
  expect((await a.must("doctor")).findings).toContainEqual(
    expect.objectContaining({ level: "warning", remedy: `deskmoot conflict show ${id}` }),
  );

  for (const clone of [a, b]) await clone.must(`conflict dismiss ${id}`);
  await syncAll(clones);
  for (const clone of clones) expect(await concerns(clone)).toEqual([]);
}, 120_000);
