import { rmSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readTaskList } from "../../../src/features/backlog/intake/list.ts";
import { matchEntries } from "../../../src/features/backlog/intake/match.ts";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";

const CHECKLIST = `---
tags:
  - shop
---
# Tonight

- [x] Set up CI (id: ci)
- [ ] Pay by card (id: pay, needs: cart, ci)
  Use the sandbox.
  - [ ] A declined card shows why
  - **Done when:** no number is logged
  - Keep the old form

  \`\`\`md
  - [ ] Not a criterion
  id: not-an-id
  \`\`\`
- [ ] Add a \`cart\` that survives
  a reload <!-- soon -->
  - id: cart

<!--
- [ ] Commented out
-->

\`\`\`
- [ ] Fenced
\`\`\`

> - [ ] Quoted

* Later
  1. [ ] Send receipts (by mail)
     Depends on: Pay by card
`;

function read(file, text, tasks = []) {
  const list = readTaskList(file, text);
  const { matches, faults } = matchEntries(list.entries, file, tasks);
  return { matches, faults: [...list.faults, ...faults].sort((a, b) => a.line - b.line) };
}

const tasksOf = ({ matches }) =>
  matches.map(({ id, entry }) => ({ id, title: entry.title, status: "todo", source: "a.md" }));

describe("reading a list", () => {
  test("a checklist gives titles, bodies, criteria and dependencies, and nothing from code or comments", () => {
    const { matches, faults } = read("a.md", CHECKLIST);
    expect(faults).toEqual([]);
    expect(matches).toMatchObject([
      { id: "ci", entry: { isTicked: true } },
      { id: "cart", entry: { title: "Add a `cart` that survives a reload", body: undefined } },
      {
        id: "pay",
        dependsOn: ["cart"],
        entry: {
          line: 8,
          title: "Pay by card",
          criteria: ["A declined card shows why", "no number is logged"],
          body: "Use the sandbox.\n- Keep the old form\n\n```md\n- [ ] Not a criterion\nid: not-an-id\n```",
        },
      },
      { dependsOn: ["pay"], entry: { title: "Send receipts (by mail)" } },
    ]);
    expect(read("a.md", `\uFEFF${CHECKLIST.replaceAll("\n", "\r\n")}`)).toEqual({ matches, faults });
  });

  test("plain bullets are tasks where there is no box", () => {
    const { matches } = read(
      "stdin",
      "1. One\n   Done when:\n   - it works\n   - it is fast\n2. [Two](x.md)\n",
    );
    expect(matches.map(({ entry }) => [entry.title, entry.criteria])).toEqual([
      ["One", ["it works", "it is fast"]],
      ["[Two](x.md)", []],
    ]);
  });

  test("YAML keeps values as they were typed", () => {
    const text = `tasks:
  - &first { id: 007, Title: no, doneWhen: 1.10 }
  - { <<: *first, id: b, Title: Second, after: [007] }
  - Just a title # soon
  - { title: Old, done: yes }
`;
    expect(read("stdin", text)).toMatchObject({
      faults: [],
      matches: [
        { id: "007", entry: { title: "no", criteria: ["1.10"] } },
        { id: "b", dependsOn: ["007"], entry: { criteria: ["1.10"] } },
        { entry: { title: "Just a title" } },
        { entry: { isTicked: true } },
      ],
    });
  });

  test.each([
    ["a.md", "- [ ] A\n-[ ] B\n", 2, "no list item"],
    ["a.md", "<details>\n- [ ] A\n</details>\n", 2, "no list item"],
    ["a.md", "- [ ] A\n- B\n", 2, "no box"],
    ["a.md", "- [?] A\n", 1, "neither open nor done"],
    ["a.md", "- [x] A\n  - [ ] B\n", 2, "is ticked"],
    ["a.md", "- [ ] A\n- [ ] a\n", 2, "same title"],
    ["a.md", "- [ ] A (id: x)\n- [ ] B (id: X)\n", 2, "also that of line 1"],
    ["a.md", "- [ ] A (id: ../x)\n", 1, "cannot be an id"],
    ["a.md", "- [ ] A\n- [ ]\n", 2, "no title"],
    ["a.md", "- [ ] A (needs: B)\n- [ ] B (needs: A)\n", 2, "wait for itself"],
    ["a.md", "Only prose.\n", 1, "lists no task"],
    ["a.md", "- [ ] A\n<<<<<<< HEAD\n", 2, "conflict markers"],
    ["a.yaml", "- A\n- Fix issue #12\n", 2, "start of a comment"],
    ["a.yaml", "- title: A\n  dependz: B\n", 2, "not a field"],
    ["a.yaml", "- A\n---\n- B\n", 2, "second document"],
    ["a.yaml", "- A\n- title:\u00a0B\n", 2, "no-break space"],
    ["a.yaml", "- &a [*a]\n", 1, "aliases"],
  ])("%s %j is a fault on line %i", (file, text, line, words) => {
    expect(read(file, text).faults).toContainEqual({ line, message: expect.stringContaining(words) });
  });

  test("an item stays its task when it gains or loses an id, and new work cannot take an old id", () => {
    const before = tasksOf(read("a.md", "- [ ] A\n- [ ] B (id: b)\n"));
    const after = read("a.md", "- [ ] B\n- [ ] A (id: a)\n- [ ] C (needs: a)\n", before);
    expect(after.matches.map(({ existing }) => existing?.id)).toEqual(["b", before[0].id, undefined]);
    expect(after.matches[2].dependsOn).toEqual([before[0].id]);

    expect(read("other.md", "- [ ] New (id: b)\n", before).faults[0].message).toContain("another task");
  });

  test("whatever part of a list was added, in whatever order, only the rest is new", () => {
    const titles = fc.uniqueArray(fc.stringMatching(/^[a-z購入é]{1,40}$/), { minLength: 1 });
    const cases = titles.chain((all) =>
      fc.tuple(fc.shuffledSubarray(all, { minLength: 1 }), fc.constant(all)),
    );
    const listOf = (items) => items.map((title) => `- [ ] ${title}\n`).join("");

    fc.assert(
      fc.property(cases, ([part, all]) => {
        const { matches, faults } = read("a.md", listOf(all), tasksOf(read("a.md", listOf(part))));
        expect(faults).toEqual([]);
        const fresh = matches.filter(({ existing }) => !existing).map(({ entry }) => entry.title);
        expect(fresh).toEqual(all.filter((title) => !part.includes(title)));
      }),
      { seed: 6, numRuns: 40 },
    );
  });
});

test("a file is refused whole or added once, also after a cut and by two at a time", async () => {
  const world = scratch();
  const shop = world.repository({ "TODO.md": CHECKLIST, "bad.md": "- [ ] A\n- [ ] B (needs: z)\n- [?] C\n" });
  const call = inProcess(world);
  const add = async () => JSON.parse((await world.cli("task add --from-file TODO.md --json")).stdout);

  const refused = await world.cli("task add --from-file bad.md");
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringMatching(/bad.md:2: .*\n.*bad.md:3: /) });
  expect((await call("task list")).output).toEqual([]);

  const added = (await Promise.all([add(), add()])).flat().filter(({ outcome }) => outcome === "added");
  expect(added).toHaveLength(3);
  expect((await call("task open shop cart")).output).toMatchObject({
    coordinator: "main@shop",
    source: "TODO.md",
    done_when: [{ text: "Add a `cart` that survives a reload" }],
  });
  expect(world.exists(`${world.desk}/work/shop/seats/main/seat.yaml`)).toBe(true);

  // What a kill before the last write leaves.
  rmSync(`${world.desk}/work/shop/tasks/${added[2].id}.yaml`);
  shop.write({ "TODO.md": `${CHECKLIST.replace("sandbox", "live")}- [ ] One more\n` });
  const { output } = await call(["task", "add", "shop", "--from-file", `${shop.path}/TODO.md`]);
  expect(output.map(({ outcome }) => outcome)).toEqual(["ticked", "differs", "exists", "added", "added"]);
  expect((await call("task add shop --from-file x.md --title T")).status).toBe(2);
});

test("plan saves a mended proposal, adds no task and overwrites nothing", async () => {
  const world = scratch();
  const shop = world.repository();
  world.agents({
    planner: `echo asked >> "$HOME/asked"; test -f README.md || exit 1
if grep -q 'draft:2: The dependency'; then need=a; else need=typo; fi
printf 'Here it is:\\n\`\`\`md\\n- [ ] First (id: a)\\n- [ ] Second (needs: %s)\\n\`\`\`\\n## Assumptions\\n- In euros.\\n' $need`,
    talker: "echo 'I would start with:\n- a cart'",
  });

  expect(await world.cli("plan 'Sell things'")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("In euros."),
  });
  expect(shop.read("plan-sell-things.md")).toBe(
    "- [ ] First (id: a)\n- [ ] Second (needs: a)\n\n## Assumptions\n\n- In euros.\n",
  );
  expect((await inProcess(world)("task list")).output).toEqual([]);

  expect((await world.cli("plan 'Sell things'")).stderr).toContain("exists already");
  expect(world.read("home/asked")).toBe("asked\nasked\n");

  expect((await world.cli("plan Other --agent talker")).stderr).toContain("no open item");
  expect(shop.exists("plan-other.md")).toBe(false);
});
