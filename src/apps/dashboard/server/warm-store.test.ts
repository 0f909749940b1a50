import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import * as v from "valibot";
import { expect, onTestFinished, test, vi } from "vitest";
import { Store } from "../../../store/store.ts";
import { LocalFiles } from "./changes.ts";
import { DeskTree } from "./desk-tree.ts";
import { WarmStore } from "./warm-store.ts";

const NOTE = { noun: "note", schema: v.object({ text: v.string() }) };

function warmDesk(prepare = () => {}) {
  const root = mkdtempSync(join(tmpdir(), "deskmoot-warm-"));
  prepare(write);
  const tree = new DeskTree(root);
  onTestFinished(() => {
    tree.close();
    rmSync(root, { recursive: true });
  });

  function write(file, text) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  return { root, tree, write, warm: new WarmStore(tree, new LocalFiles()) };
}

function listNotes(desk) {
  const folders = desk.names("jobs").map((name) => `jobs/${name}`);
  const files = folders.flatMap((folder) => desk.names(folder).map((name) => `${folder}/${name}`));
  return desk.list(NOTE, "notes", files, (note, file) => ({ file, ...note }));
}

// The first two tests never yield, so no watcher is heard and only the poll can find a change.
test("after any edits, a poll makes the warm listing that of the files", () => {
  const folder = fc.constantFrom("jobs/a", "jobs/b");
  const file = fc.tuple(folder, fc.constantFrom("x.yaml", "y.yaml")).map((parts) => parts.join("/"));
  const edit = fc.oneof(
    fc.record({ file, broken: fc.boolean() }),
    fc.record({ remove: fc.oneof(file, folder, fc.constant("jobs")) }),
  );
  const { root, tree, write, warm } = warmDesk();
  let length = 0;

  const agrees = fc.property(fc.array(edit, { maxLength: 4 }), (edits) => {
    for (const { file, broken, remove } of edits) {
      if (remove) rmSync(join(root, remove), { recursive: true, force: true });
      else write(file, `${broken ? "other" : "text"}: ${"ab".repeat(++length)}\n`);
    }
    tree.poll(Number.POSITIVE_INFINITY);
    expect(listNotes(warm)).toEqual(listNotes(new Store(root)));
  });
  fc.assert(agrees, { seed: 8, numRuns: 150 });
});

test("a poll looks at a bounded number of files, and in turn at all", () => {
  const { tree, write } = warmDesk();
  const writeAll = (text) => Array.from({ length: 30 }, (_, at) => write(`jobs/a/${at}.yaml`, text));
  writeAll("text: old\n");
  tree.poll(Number.POSITIVE_INFINITY);

  const told = [];
  tree.onChange((file) => told.push(file));
  writeAll("text: newer\n");
  tree.poll(12);
  expect(told).toHaveLength(10);
  tree.poll(25);
  expect(told).toHaveLength(30);
});

test("a watcher finds a change with no poll, and only that file is read again", async () => {
  const { write, warm } = warmDesk((save) => {
    for (let at = 0; at < 600; at++) save(`jobs/a/${at}.yaml`, "text: old\n");
  });
  expect(listNotes(warm).rows).toHaveLength(600);

  const find = vi.spyOn(warm, "find");
  write("jobs/a/0.yaml", "text: new\n");
  await vi.waitFor(() => expect(listNotes(warm).rows[0].text).toBe("new"), 30_000);
  expect(new Set(find.mock.calls.map(([, file]) => file))).toEqual(new Set(["jobs/a/0.yaml"]));
});
