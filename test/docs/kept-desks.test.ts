import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CORE_SCHEMA, load } from "js-yaml";
import { expect, onTestFinished, test, vi } from "vitest";
import { version } from "../../package.json";
import { Store } from "../../src/store/store.ts";
import { inProcess } from "../support/in-process.ts";
import { scratch } from "../support/scratch.ts";

const FIXTURES = join(import.meta.dirname, "../fixtures");
const DESKS = readdirSync(FIXTURES).filter((name) => name.startsWith("desk-"));

/** What each view must show of the work that scripts/keep-desk.ts did. */
const VIEWS = {
  "status --all": ["Add totals", "Cart totals"],
  "task list": ["Fix the retry bug", "Add totals"],
  "seat list": ["main@shop", "driver.cart@shop"],
  "open driver.cart@shop": ["Round the tax", "cart-1", "They add up"],
  "inbox driver.cart@shop": ["Is the tax rounded?"],
  "job list": ["Counted the first try.", "correctness-security"],
  "board list": ["Update the changelog"],
  "workflow show release": ["Ship the retry fix.", "The payment tests need Redis."],
  "workflow status notes": ["count", "done"],
  "memory list": ["The payment tests need Redis."],
  "agent list": ["careful", "writer", "critic"],
  "agent template show sql-review": ["Look at each query."],
};

/** The Desks of later versions hold more. `<title>` stands for the task that has this title. */
const VIEWS_SINCE = {
  "0.2.0": {
    status: ["The plan of writer waits", "The old tests fail on the new code", "Rework the search"],
    "task open <Round the prices>": ["Round in one place.", "prices.md", "The totals are off by a cent"],
    "job show <Show the shipping>": ["Name the carrier too"],
    "job list": ["A is plainer.", "old tests on new code", "new tests on old code"],
    stats: ['"reverted":1'],
  },
};

function viewsOf(name) {
  const since = Object.entries(VIEWS_SINCE).filter(
    ([version]) => name.localeCompare(`desk-${version}`, "en", { numeric: true }) >= 0,
  );
  return [VIEWS, ...since.map(([, views]) => views)].flatMap(Object.entries);
}

test("this version has kept a Desk", () => {
  expect(DESKS, "Make it with: npm run keep-desk").toContain(`desk-${version}`);
});

test.for(DESKS)("%s shows in the main views, and every record opens whole", async (name) => {
  const kept = join(FIXTURES, name);
  const world = scratch();
  cpSync(kept, world.desk, { recursive: true });
  const call = inProcess(world);
  const find = vi.spyOn(Store.prototype, "find");
  onTestFinished(() => find.mockRestore());

  const tasks = (await call("task list")).output;
  const idOf = (_, title) => `shop/${tasks.find((task) => task.title === title).id}`;
  for (const [line, texts] of viewsOf(name)) {
    const result = await call(line.replace(/<(.+)>/, idOf));
    expect(result, line).toMatchObject({ status: 0 });
    for (const text of texts) expect(JSON.stringify(result.output), line).toContain(text);
  }
  expect(JSON.stringify(await call("memory list"))).not.toContain("Staging is down.");
  expect(JSON.stringify(await call("doctor"))).toContain("every record is readable");

  const records = readdirSync(kept, { recursive: true }).filter((file) => file.endsWith(".yaml"));
  for (const file of records) {
    const stored = load(readFileSync(join(kept, file), "utf8"), { schema: CORE_SCHEMA });
    const read = find.mock.results.filter((_, index) => find.mock.calls[index][1] === file);
    expect(
      read.map(({ value }) => value),
      file,
    ).toContainEqual(expect.objectContaining(stored));
  }
});
