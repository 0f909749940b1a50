import fc from "fast-check";
import { expect, test } from "vitest";
import { isOpenEntry } from "../../../src/features/backlog/intake/entry.ts";
import { readTaskList } from "../../../src/features/backlog/intake/list.ts";
import { matchEntries } from "../../../src/features/backlog/intake/match.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";

const SPEC_KIT = `# Tasks: Basket

## Phase 1: Setup

- [X] T001 Make the folders
- [ ] T002 [P] Create the price table
- [ ] T003 [P] Create the tax table

## Phase 2: Paying

**Goal**: A customer can pay

- [ ] T004 [P] [US1] Draw the till
- [ ] T005 [P] [US1] Sum up a basket (depends on T002-T003)
  - [ ] An empty basket costs nothing
- [ ] **T006** [P] [US1] Print a receipt
- [x] T007 Choose a font
- [ ] T008 Describe the till

## Dependencies

- T005 blocks T006

## Notes

- [P] marks work that can go side by side
- Prices are in cents

## Validation Checklist

- [ ] Each task names a file
`;

const KIRO = `# Implementation Plan

- [-] 1. Add a basket
  - Keep it in a cookie
  - _Requirements: 1.1, 1.2_
- [ ]* 1.1 Test the basket
- [ ] 2. Add a till
  - [x] 2.1 Draw it
  - [~] 2.2 Sum up
  - [ ]* 2.3 Test the sums
- [ ] 3. Checkpoint
  - Ensure all tests pass.
- [ ] 4. Add a refund
`;

const MASTER = [
  { id: 1, title: "Make the folders", status: "done", dependencies: [] },
  { id: 2, title: "Add a basket", description: "Keep items.", details: "In a cookie.", dependencies: [1] },
  {
    id: "3",
    title: "Add a till",
    testStrategy: "A sale adds up",
    status: "in-progress",
    dependencies: ["2"],
    subtasks: [
      { id: 1, title: "Draw it", status: "pending", dependencies: [] },
      { id: 2, title: "Sum up", status: "pending", dependencies: [1] },
      { id: 3, title: "Beep", status: "pending", dependencies: ["3.1"], testStrategy: null },
    ],
  },
  { id: 4, title: "Take cheques", status: "cancelled" },
  { id: 5, title: "Add a refund", status: "deferred", dependencies: [3, 4] },
];

const boardTask = (id, title, status, more = "") => `---
id: ${id}
title: ${title}
status: ${status}
assignee: @till
${more}
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
In cents.
- [ ] Not a criterion
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 It shows
- [ ]\u00a0#2 It adds up
<!-- AC:END -->
`;

function read(file, text, tasks = []) {
  const list = readTaskList(file, text);
  const { matches, faults } = matchEntries(list.entries, file, tasks, list.ids);
  const open = matches.filter(({ entry }) => isOpenEntry(entry));
  return {
    open,
    notes: list.notes,
    faults: [...list.faults, ...faults],
    order: Object.fromEntries(open.map(({ id, dependsOn }) => [id, dependsOn.toSorted().join(" ")])),
    tasks: open.map(({ id, entry }) => ({ id, title: entry.title, status: "todo", source: file })),
  };
}

test("a spec-kit plan keeps its order, and its closing sections hold no tasks", () => {
  const plan = read("tasks.md", SPEC_KIT);
  expect(plan.faults).toEqual([]);
  expect(plan.order).toEqual({
    T002: "",
    T003: "",
    T004: "T002 T003",
    T005: "T002 T003",
    T006: "T004 T005",
    T008: "T006",
  });
  expect(plan.open[3].entry).toMatchObject({
    criteria: ["An empty basket costs nothing"],
    body: expect.stringContaining("A customer can pay"),
  });
  expect(plan.open[4].entry.title).toBe("Print a receipt");
  expect(plan.notes).toEqual([{ line: 29, message: expect.stringContaining("left out") }]);
  expect(read("tasks.md", `\uFEFF${SPEC_KIT.replaceAll("\n", "\r\n")}`)).toEqual(plan);
  expect(read("tasks.md", "- [ ] T001 A (depends on T002)\n- [ ] T002 B\n").order).toEqual({
    T001: "T002",
    T002: "",
  });
});

test("a Kiro plan goes in order or in waves, and nothing waits for an optional task", () => {
  const plan = read("tasks.md", KIRO);
  expect(plan.faults).toEqual([]);
  expect(plan.order).toEqual({ 1: "", 1.1: "1", 2.2: "1", 2.3: "2.2", 4: "2.2" });
  expect(plan.tasks[1].title).toBe("Test the basket");
  expect(plan.notes.map(({ line }) => line)).toEqual([3, 9]);

  const waves = [{ tasks: ["1", "2.1", "2.2"] }, { tasks: ["1.1", "2.3", "4"] }];
  const { order } = read("tasks.md", `${KIRO}\n\`\`\`json\n${JSON.stringify({ waves })}\n\`\`\`\n`);
  expect(order).toEqual({ 1: "", 2.2: "", 1.1: "1 2.2", 2.3: "1 2.2", 4: "1 2.2" });
});

test("task-master's sub-tasks do their parent's work, with or without tags", () => {
  const plan = read("tasks.json", JSON.stringify({ master: { tasks: MASTER } }));
  expect(plan.faults).toEqual([]);
  expect(plan.order).toEqual({ 2: "", 3.1: "2", 3.2: "2 3.1", 3.3: "2 3.1 3.2", 5: "2 3.1 3.2 3.3" });
  expect(plan.open[0].entry.body).toBe("Keep items.\n\nIn a cookie.");
  expect(plan.open[3].entry.criteria).toEqual(["Beep", "A sale adds up"]);
  expect(read("stdin", JSON.stringify({ tasks: MASTER }, null, 2)).order).toEqual(plan.order);
});

test.each([
  ["a.md", "- [ ] T001 A (depends on T009)\n", 1, "T009"],
  ["a.md", "# Plan\n### T001: A\n- [ ] It works\n", 2, "heading"],
  ["a.md", '- [ ] 1. A\n\n```json\n{"waves": 3}\n```\n', 3, "graph"],
  ["a.md", "| Id | Task |\n| - | - |\n| T001 | A |\n| T002 | B |\n\n## Notes\n- In cents\n", 3, "table"],
  ["a.md", "T001 [P] A\nT002 B\n\n## Notes\n- In cents\n", 1, "plain text"],
  ["a.md", `\n${boardTask("TASK-1", "A", "Open")}`, 1, "front matter"],
  ["a.json", '{"name": "shop"}', 1, "not task-master's"],
  ["a.json", '{\n"tasks": [', 2, "not valid JSON"],
  ["a.json", '{"tasks": [\n{"id": 1, "title": "A", "status": "odd"}]}', 2, "status"],
  ["a.json", '{"tasks": [{"id": 1, "title": "A", "dependencies": [7]}]}', 1, '"7"'],
  ["a.csv", "id,title\n1,A\n", 1, "in a form that is read"],
])("%s %j is a fault on line %i", (file, text, line, words) => {
  expect(read(file, text).faults).toContainEqual({ line, message: expect.stringContaining(words) });
});

test("a plain checklist says which of its order it does not read", () => {
  const { notes } = read("a.md", "## Phase 1\n- [ ] A\n## Phase 2\n- [ ] B (depends on A)\n");
  expect(notes.map(({ line }) => line)).toEqual([4, 3]);
  expect(read("a.md", "1. [ ] A\n2. [ ] B\n").notes).toMatchObject([{ line: 2 }]);
});

test("a plan is known though it has other boxes too, or lacks a field", () => {
  const kiro = read("tasks.md", "- [ ] 1. A\n- [ ] 2. B\n\n## Later\n- [ ] C\n- [ ] D\n");
  expect(kiro.order).toMatchObject({ 1: "", 2: "1" });

  const board = read("a.md", "---\nid: task-1\ntitle: A\n---\n## Acceptance Criteria\n- [ ] It shows\n");
  expect(board.open).toMatchObject([{ id: "task-1", entry: { criteria: ["It shows"] } }]);
  expect(read("a.md", "- [ ] T001 A\n\nT002 B\n").notes).toMatchObject([{ line: 3 }]);
});

test("tasks that were added from a plan as a plain checklist are found again", () => {
  const onFile = (...titles) =>
    titles.map((title, n) => ({ id: `old-${n}`, title, status: "todo", source: "a.md" }));
  const fresh = (text, tasks) => read("a.md", text, tasks).open.filter(({ existing }) => !existing);

  expect(fresh("- [ ] T001 [P] A\n- [ ] T002 B\n", onFile("T001 [P] A", "T002 B"))).toEqual([]);
  expect(fresh("- [ ] 1. A\n  - [ ] 1.1 B\n- [ ]* 2. C\n", onFile("1. A", "* 2. C"))).toEqual([]);
});

test("however a plan is renumbered and extended, each task on file keeps its item", () => {
  const titles = fc.uniqueArray(fc.stringMatching(/^[a-z]{1,8}$/), { minLength: 1 });
  const cases = titles.chain((all) => fc.tuple(fc.shuffledSubarray(all, { minLength: 1 }), fc.constant(all)));
  const planOf = (items) => items.map((title, n) => `- [ ] ${n + 1}. ${title}\n`).join("");

  fc.assert(
    fc.property(cases, ([part, all]) => {
      const { open, faults, tasks } = read("a.md", planOf(all), read("a.md", planOf(part)).tasks);
      expect(faults).toEqual([]);
      expect(open.map(({ existing }) => existing?.title)).toEqual(
        all.map((title) => part.find((each) => each === title)),
      );
      expect(new Set(tasks.map(({ id }) => id)).size).toBe(all.length);
    }),
    { seed: 16, numRuns: 40 },
  );
});

test("the plans of all four tools share one project, show their order, and are added once", async () => {
  const world = scratch();
  const shop = world.repository({
    "specs/001-basket/tasks.md": SPEC_KIT,
    "specs/002-gifts/tasks.md": "- [ ] T002 Wrap a gift\n",
    ".kiro/specs/till/tasks.md": KIRO,
    "tasks.json": JSON.stringify({ master: { tasks: MASTER }, later: { tasks: MASTER } }),
    "backlog/config.yml": 'statuses: ["Open", "Shipped"]\n',
    "backlog/completed/task-1 - Start.md": boardTask("TASK-1", "Start", "Shipped"),
    "backlog/tasks/readme.md": "Our tasks.\n",
    "backlog/tasks/task-2 - Prices.md": boardTask("TASK-2", "Prices", "Shipped"),
    "backlog/tasks/task-3.md": boardTask("TASK-3", "Coupons", "Open", "dependencies: [task-1, task-002]"),
    "backlog/tasks/task-4.md": boardTask("TASK-4", "Sales", "Open", "dependencies:\n  - task-3"),
    "backlog/tasks/task-4.1.md": boardTask("TASK-4.1", "Banners", "Open", "parent_task_id: TASK-4"),
  });
  const call = inProcess(world);
  const add = (file, ...more) =>
    call(["task", "add", "shop", "--from-file", `${shop.path}/${file}`, ...more]);
  const outcomes = async (...words) => (await add(...words)).output.map(({ outcome }) => outcome);

  const first = await world.cli("task add --from-file specs/001-basket/tasks.md");
  expect(first.stdout).toMatch(/001-basket-T008 +Describe the till \[after 001-basket-T006\]/);
  expect(first.stderr).toContain("specs/001-basket/tasks.md:29: ");
  expect((await world.cli("task add --from-file tasks.json")).stderr).toContain(
    '"master", "later". Choose one',
  );

  expect((await add("backlog/tasks/task-4.md")).status).toBe(1);
  expect(await outcomes("backlog/tasks/task-3.md")).toEqual(["added"]);
  expect(await outcomes("backlog")).toEqual(["ticked", "exists", "added", "added"]);
  expect((await call("task open shop TASK-4")).output).toMatchObject({
    title: "Sales",
    body: "## Description\n\nIn cents.\n- [ ] Not a criterion",
    depends_on: ["TASK-3", "TASK-4.1"],
    done_when: [{ text: "It shows" }, { text: "It adds up" }],
  });

  const others = [
    ["specs/002-gifts/tasks.md"],
    [".kiro/specs/till/tasks.md"],
    ["tasks.json", "--tag", "master"],
    ["tasks.json", "--tag", "later"],
  ];
  for (const words of others) expect(await outcomes(...words)).toContain("added");
  for (const words of [...others, ["specs/001-basket/tasks.md"], ["backlog/tasks"]]) {
    expect((await outcomes(...words)).filter((outcome) => /added|differs/.test(outcome))).toEqual([]);
  }

  expect((await call("task open shop later-5")).output.blocker).toContain("deferred");
  const ready = (await call("task list shop --ready")).output.map(({ id }) => id);
  expect(ready.toSorted()).toEqual([
    "001-basket-T002",
    "001-basket-T003",
    "002-gifts-T002",
    "2",
    "TASK-3",
    "TASK-4.1",
    "later-2",
    "till-1",
  ]);
});
