import { chmodSync, lstatSync, statSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import * as v from "valibot";
import { expect, test, vi } from "vitest";
import { requireName, slug } from "../../src/base/names.ts";
import { parseDuration } from "../../src/base/time.ts";
import { machineId } from "../../src/store/machine.ts";
import { Store } from "../../src/store/store.ts";
import { scratch } from "../support/scratch.ts";

const CARD = { noun: "card", schema: v.looseObject({ title: v.string() }) };

function storeWith(files) {
  const world = scratch();
  world.write(files);
  return { world, store: new Store(world.root) };
}

test("the index spares reads, and is never trusted over a file", async () => {
  const { world, store } = storeWith({ "cards/a.yaml": "title: one\n", "cards/b.yaml": "title: two\n" });
  const files = ["cards/a.yaml", "cards/b.yaml"];
  const titles = () => store.list(CARD, "cards", files, (card) => card.title).rows;
  utimesSync(store.path("cards/a.yaml"), 1000, 1000);

  const reads = vi.spyOn(store, "find");
  await world.waitFor(() => reads.mockClear() && titles() && reads.mock.calls.length === 0);
  expect(titles()).toEqual(["one", "two"]);

  // The same file, size and modification time.
  world.write({ "cards/a.yaml": "title: uno\n", "cards/b.yaml": null });
  utimesSync(store.path("cards/a.yaml"), 1000, 1000);
  expect(titles()).toEqual(["uno"]);

  const [version] = world.read(".deskmoot/index/cards.json").split("\n");
  const lines = ["[[ cut", "null", "[null]", '[["cards/a.yaml"]]'];
  for (const damaged of ["{ cut", ...lines.map((line) => `${version}\n${line}\n`)]) {
    world.write({ ".deskmoot/index/cards.json": damaged });
    expect(titles()).toEqual(["uno"]);
  }
});

test("a bad file spoils only itself, and is never overwritten", () => {
  const { world, store } = storeWith({
    "cards/big.yaml": "",
    "cards/folder.yaml/x": "",
    "cards/good.yaml": "title: a\n",
    "cards/latin.yaml": Buffer.from("title: é\n", "latin1"),
    "cards/torn.yaml": "title: a\n>>>>>>> theirs\n",
    "cards/.left.tmp": "",
  });
  truncateSync(store.path("cards/big.yaml"), 33 * 1024 * 1024);

  const files = store.names("cards").map((name) => `cards/${name}`);
  expect(store.list(CARD, "cards", files, (card) => card.title)).toMatchObject({
    rows: ["a"],
    faults: [
      { file: "cards/big.yaml", message: expect.stringContaining("32 MB") },
      { file: "cards/folder.yaml", message: "This is not a file." },
      { file: "cards/latin.yaml", message: "The file is not UTF-8 text." },
      { file: "cards/torn.yaml", line: 2 },
    ],
  });
  expect(() => store.update(CARD, "cards/torn.yaml", () => ({ title: "b" }))).toThrow(/conflict/);
  expect(world.read("cards/torn.yaml")).toContain("theirs");
});

test("an edit keeps a file's permissions and link, and a refused one changes nothing", () => {
  const { world, store } = storeWith({ "real.yaml": "title: a # kept\n" });
  chmodSync(store.path("real.yaml"), 0o600);
  symlinkSync("real.yaml", store.path("link.yaml"));

  store.update(CARD, "link.yaml", (card) => ({ ...card, title: "b" }));
  expect(() => store.update(CARD, "link.yaml", () => ({}))).toThrow(/not saved.*title is missing/);
  expect(store.create(CARD, "link.yaml", { title: "c" })).toBe(false);

  expect(world.read("real.yaml")).toBe("title: b # kept\n");
  expect(lstatSync(store.path("link.yaml")).isSymbolicLink()).toBe(true);
  expect(statSync(store.path("real.yaml")).mode & 0o777).toBe(0o600);
});

test("a link to nothing is named, not written through", () => {
  const { store } = storeWith({});
  symlinkSync("gone.yaml", store.path("link.yaml"));
  expect(() => store.update(CARD, "link.yaml", () => ({ title: "a" }))).toThrow(/link/);
});

test.runIf(process.platform === "linux")("names that macOS would take for one are refused", () => {
  const { store } = storeWith({ "Shop/Pay.yaml": "title: a\n" });
  expect(() => store.create(CARD, "Shop/pay.yaml", { title: "b" })).toThrow(/letter case/);
  expect(() => store.create(CARD, "shop/other.yaml", { title: "b" })).toThrow(/letter case/);
});

test("no name leads out of the Desk", () => {
  expect(() => new Store("desk").find(CARD, "a/../../b.yaml")).toThrow(/not a path inside/);
  for (const name of ["", "..", "a/b", "a\nb", "é".repeat(200)]) {
    expect(() => requireName("task", name)).toThrow(/The task name/);
  }
  expect([slug("Crème: brûlée!", "x"), slug("修复", "x"), slug("fix the retry", "x", 9)]).toEqual([
    "creme-brulee",
    "x",
    "fix-the",
  ]);
});

test("a machine keeps its id when its local files are deleted", () => {
  const { world, store } = storeWith({});
  const id = machineId(store);
  world.write({ ".deskmoot": null });
  expect(machineId(store)).toBe(id);
  expect(machineId(new Store(world.home))).not.toBe(id);
});

test("a duration needs a unit, and nothing in it is passed over", () => {
  expect(["90s", "1h30m", "1.5 hours", "30M"].map(parseDuration)).toEqual([
    90_000, 5_400_000, 5_400_000, 1_800_000,
  ]);
  for (const text of ["30", "0s", "-5m", "5 bananas", "1h30", ""]) {
    expect(() => parseDuration(text)).toThrow(/not a duration/);
  }
});
