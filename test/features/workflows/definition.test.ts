// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflow files spell inputs that way

import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { WORKFLOW_SCHEMA_FILE, workflowJsonSchema } from "../../../scripts/workflow-schema.ts";
import { Refusal } from "../../../src/base/refusal.ts";
import { parseInputs } from "../../../src/features/workflows/definition/inputs.ts";
import { checkDefinition, readDefinition } from "../../../src/features/workflows/definition/read.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";
import { slowTest } from "../../support/size.ts";

const SEEDED = { seed: 7, numRuns: 150 };
const PLAIN = { cwd: "/nowhere", desk: undefined, agents: ["coder"], inputs: {} };

function folder(files = {}) {
  const world = scratch();
  world.write(files);
  const options = { ...PLAIN, cwd: world.root };

  function read(text, inputs = {}) {
    world.write({ "flow.yaml": text });
    return readDefinition("flow.yaml", { ...options, inputs });
  }
  return { ...world, options, read, faults: (text, inputs?) => refusalOf(() => read(text, inputs)) };
}

function refusalOf(attempt) {
  try {
    attempt();
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
  return "no refusal";
}

test("every fault is reported at once, each with its line", () => {
  const { faults } = folder({ "specs/cart.md": "A cart.\n" });
  const text = `name: feature
descripton: Carts
inputs: { topic: , size: small }
stages:
  - name: plan
    agent: codr
    title: Plan \${{ inputs.topik }}
    from:
      - specs/carts.md
      - review
  - { name: build, agent: coder, title: Build, from: plan, priority: 9 }
  - { name: review, run: "echo \${{ inputs.size }}", from: [build, tset], timeout: 30 }
  - { name: test, run: npm test, needs: build, approve: maybe }
  - { name: test, agent: coder, run: make }
  - name: idle
    retry: 1
    retry: 2
  - just words
  - name: clean
    run: ! grep -r TODO .
  - { run: make, from: specs/ }
`;
  expect(faults(text, { sise: "big" })).toMatchInlineSnapshot(`
    "flow.yaml has 21 faults:
      --input: The workflow has no input "sise". Did you mean "size"?
      flow.yaml:2: Unknown key "descripton". Did you mean "description"?
      flow.yaml:3: The input "topic" has no value. Give --input topic=…
      flow.yaml:6: Unknown agent "codr". Did you mean "coder"?
      flow.yaml:7: Unknown input "topik". Did you mean "topic"?
      flow.yaml:9: Missing file "specs/carts.md". Did you mean "specs/cart.md"?
      flow.yaml:11: "priority" must be a whole number from 1 to 5, not 9.
      flow.yaml:11: These stages wait for each other in a cycle: build → plan → review → build.
      flow.yaml:12: "timeout" must be a number above zero with its unit, such as 90s, 30m or 1h30m, not "30".
      flow.yaml:12: An input is never pasted into a command, where it would become shell text. Write "$INPUT_SIZE", with the quotes.
      flow.yaml:12: Unknown stage "tset". Did you mean "test"?
      flow.yaml:13: Unknown key "needs". Did you mean "from"?
      flow.yaml:13: "approve" must be true or false, not "maybe".
      flow.yaml:14: Duplicate name: there is already a stage "test".
      flow.yaml:14: A stage has \`agent\` or \`run\`, not both.
      flow.yaml:15: A stage needs a \`title\` for an agent, or a command under \`run\`.
      flow.yaml:17: Duplicate key "retry".
      flow.yaml:18: A stage is a set of fields, such as { name: test, run: npm test }.
      flow.yaml:20: A value that starts with \`!\` must be in quotes.
      flow.yaml:21: "name" is missing.
      flow.yaml:21: "specs/" cannot be used. This is not a file."
  `);
});

test("a file as people save it gives what the clean one gives", () => {
  const { read } = folder();
  const clean = `name: "2024"
stages:
  - { name: "007", run: "true", type: code, priority: 1, approve: true }
  - { name: "1.10", run: "a\\nb\\n", from: ["007"], type: code, priority: 1, approve: true }
`;
  const typed = `\uFEFF# Ours
---
name: 2024 # the year

stages:
- &usual
  name: 007
  run: true
  from:
  type: Code
  priority: "1"
  approve: Yes
- <<: *usual
  name: 1.10
  run: |
    a
    b
  from: [007, 007]
`;
  expect(read(typed.replaceAll("\n", "\r\n"))).toEqual(read(clean));
  expect(read("name: Nightly build\nstages: [{ name: a, run: b }]").name).toBe("nightly-build");
  expect(read("stages: [{ name: a, run: b }]").name).toBe("flow");
  expect(read("Stages: [{ Name: a, RUN: b }]")).toEqual(read("stages: [{ name: a, run: b }]"));
});

test.each([
  ["", "flow.yaml:1: A workflow is a set of fields"],
  ["name: a\nstages: []", 'flow.yaml:2: "stages" must hold at least one stage'],
  ["name: a\nstages:\n\t- name: b", "flow.yaml:3: This is not valid YAML"],
  ["stages:\n  - name: b\n    title: Fix: this\n", "in quotes"],
  ["name: a\n<<<<<<< HEAD\nstages: []\n=======\n", "flow.yaml:2: The file holds Git conflict markers"],
  ["stages: [{ name: a, run: b }]\n---\nname: b\n", "several documents"],
  ["name:\u00a0a\nstages: []", "flow.yaml:1: A no-break space"],
  ["stages: &all [*all]", "A stage is a set of fields"],
  ["stages: [{ name: a, run: b, from: a }]", "a cycle: a → a."],
  ["stages: [{ name: a, run: b, __proto__: c }]", 'Unknown key "__proto__"'],
  ["name: 构建 1\nstages: [{ name: a, run: b }]", "flow.yaml:1: A workflow needs a `name`"],
  ["inputs: { a-b: 1, a_b: 2 }\nstages: [{ name: a, run: b }]", "would both be $INPUT_A_B"],
])("%j is refused with its cause", (text, cause) => {
  expect(folder().faults(text)).toContain(cause);
});

test("inputs have defaults, fill titles once, and stay out of commands", () => {
  const { read, faults } = folder();
  const stages = `stages:
  - name: a
    agent: coder
    title: \${{ inputs.topic }} in \${{inputs.size}}, \${{ secrets.KEY }}
  - { name: b, run: 'echo "$INPUT_LOUD"' }
`;
  const declared = read(`inputs: { topic: , size: { default: 010 } }\n${stages}`, {
    topic: "$& ${{ inputs.size }}",
  });
  expect(declared.stages[0].title).toBe("$& ${{ inputs.size }} in 010, ${{ secrets.KEY }}");

  expect(read(stages, { topic: "a", size: "", loud: "1" }).inputs).toEqual({
    topic: "a",
    size: "",
    loud: "1",
  });
  expect(faults(stages, { topic: "a", quiet: "1" })).toMatch(
    /no input "quiet".*\n.*:4: The input "size" has no/,
  );

  expect(parseInputs(["a=b=c", "d="])).toEqual({ a: "b=c", d: "" });
  expect(() => parseInputs(["a"])).toThrow("name=value");
  expect(() => parseInputs(["a=1", "a=2"])).toThrow("twice");
});

test("a name is found in the Desk first, and files beside the workflow", () => {
  const flow = "stages: [{ name: a, run: cat, from: spec.md }]";
  const { options, root } = folder({
    "desk/workflows/ship.yaml": flow,
    "desk/workflows/spec.md": "\uFEFFthe Desk's",
    "ship.yml": flow,
    "spec.md": "ours",
  });
  const desk = new Store(join(root, "desk"));
  const specOf = (name, more = {}) => readDefinition(name, { ...options, ...more }).stages[0].from[0].text;

  expect([specOf("ship", { desk }), specOf("ship"), specOf("ship.yml", { desk })]).toEqual([
    "the Desk's",
    "ours",
    "ours",
  ]);
  expect(() => specOf("shipp")).toThrow(expect.objectContaining({ hint: "Did you mean ship?" }));
});

slowTest("what is past a limit is refused, and a long chain or cycle is not too deep", () => {
  const { read, faults } = folder({
    "big.md": "x".repeat(2 * 1024 * 1024 + 1),
    "wide.md": "x".repeat(2 ** 20),
  });
  const many = (count, from) =>
    `stages:\n${Array.from({ length: count }, (_, n) => `- { name: s${n}, run: x, from: ${from(n)} }\n`).join("")}`;

  expect(read(many(10_000, (n) => (n < 9999 ? `s${n + 1}` : "[]"))).stages[0].name).toBe("s9999");
  expect(faults(many(10_000, (n) => `s${(n + 1) % 10_000}`))).toMatch(
    /:10001: .*s19 → \(9979 more\) → s9999\.$/,
  );

  expect(faults(many(1, () => "big.md"))).toContain("limit of 2 MB");
  expect(faults(many(300, () => "wide.md"))).toContain("more than 256 MB");
  expect(faults("#".repeat(8 * 1024 * 1024 + 1))).toContain("limit of 8 MB");
  expect(faults(many(50_001, () => "[]"))).toContain(
    "flow.yaml:1: There are 50001 stages, and the limit is 50000",
  );
  expect(faults(`stages: [${"a,".repeat(1_500_000)}]`)).toContain("more than 1500000 keys and values");
  expect(faults(many(1, () => `[${Array.from({ length: 11_000 }, (_, n) => `x${n}`)}]`))).toContain(
    "has at least 10000 faults",
  );
  expect(faults(`inputs: { a: }\n${many(1, () => "[]")}`, { a: "x".repeat(200_000) })).toContain(
    "limit of 100 KB",
  );
});

const graphs = fc
  .integer({ min: 1, max: 8 })
  .chain((size) =>
    fc.array(fc.uniqueArray(fc.nat(size - 1), { maxLength: 2 }), { minLength: size, maxLength: size }),
  );

test("any graph is either put in order, or refused with cycles that it really has", () => {
  const seen = { ordered: 0, cyclic: 0 };
  const property = fc.property(graphs, (needs) => {
    const stages = needs.map((from, n) => ({ name: `${n}`, run: "x", from: from.map(String) }));
    const check = () => checkDefinition({ name: "any", stages }, PLAIN);
    const cycles = [...refusalOf(check).matchAll(/cycle: (.*)\./g)].map(([, shown]) => shown.split(" → "));

    for (const cycle of cycles) {
      expect(cycle.at(-1)).toBe(cycle[0]);
      for (const [at, name] of cycle.slice(1).entries()) expect(stages[cycle[at]].from).toContain(name);
    }
    seen[cycles.length > 0 ? "cyclic" : "ordered"]++;
    if (cycles.length > 0) return;

    const order = check().stages.map(({ name }) => name);
    expect(order.toSorted()).toEqual(stages.map(({ name }) => name));
    for (const { name, from } of stages) {
      for (const need of from) expect(order.indexOf(need)).toBeLessThan(order.indexOf(name));
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 500 });
  expect(Math.min(seen.ordered, seen.cyclic)).toBeGreaterThan(10);
});

test("any title survives the file, and any fields give a definition or faults with lines", () => {
  const { read, faults } = folder();
  const titles = fc.string({ unit: "grapheme", minLength: 1 }).filter((title) => title.trim() !== "");
  fc.assert(
    fc.property(titles, (title) => {
      expect(read(dump({ stages: [{ name: "a", agent: "coder", title }] })).stages[0].title).toBe(title);
    }),
    SEEDED,
  );

  const keys = fc.constantFrom(
    "name",
    "agent",
    "title",
    "run",
    "from",
    "type",
    "priority",
    "timeout",
    "other",
  );
  const stages = fc.array(fc.dictionary(keys, fc.jsonValue({ maxDepth: 2 })), { maxLength: 3 });
  fc.assert(
    fc.property(stages, fc.jsonValue({ maxDepth: 2 }), (stages, inputs) => {
      const [, ...lines] = faults(dump({ stages, inputs })).split("\n");
      for (const line of lines) expect(line).toMatch(/^ {2}flow\.yaml:\d+: /);
    }),
    SEEDED,
  );
});

test("workflow check draws the plan, and runs and writes nothing", async () => {
  const { cli, write, home, exists, desk, agents } = scratch();
  write({
    "home/spec.md": "A cart.\n",
    "home/lint.yaml": "stages: [{ name: lint, run: touch ran }]",
    "home/feature.yaml": `inputs: { topic: }
stages:
  - { name: end, agent: coder, title: "\\e]0;x\\a\\"] --> <b>%%{init}%%\\nclick", from: [plan, test], approve: true }
  - { name: plan, agent: coder, title: "Plan \${{ inputs.topic }}", from: spec.md, type: code }
  - { name: test, run: npm test, timeout: 5m }
`,
  });
  expect((await cli("workflow check lint")).status).toBe(0);
  expect([exists(desk), exists(join(home, "ran"))]).toEqual([false, false]);
  expect(await cli("workflow check feature --json")).toMatchObject({
    status: 1,
    json: { error: { code: "invalid-workflow" } },
  });

  agents({ coder: "true" });
  expect((await cli("workflow check feature")).stdout).toMatchInlineSnapshot(`
    "feature: 3 stages in 2 steps, no faults
    input topic = \${{ inputs.topic }}
      1  plan  coder: Plan \${{ inputs.topic }}                ← spec.md  (code)
         test  $ npm test                                     (timeout 5m)
      2  end   coder: \\x1b]0;x\\x07"] --> <b>%%{init}%% click  ← plan, test  (waits for approval)
    "
  `);
  expect((await cli("workflow check feature --input topic=carts --mermaid")).stdout).toMatchInlineSnapshot(`
    "flowchart TD
      f1[/"spec.md"/]
      s1["plan<br>coder#58; Plan carts<br>#40;code#41;"]
      s2["test<br>#36; npm test<br>#40;timeout 5m#41;"]
      s3["end<br>coder#58; #92;x1b#93;0#59;x#92;x07#34;#93; --#62; #60;b#62;#37;#37;#123;init#125;#37;#37; click<br>#40;waits for approval#41;"]
      f1 -.-> s1
      s1 --> s3
      s2 --> s3
    "
  `);
});

test("the JSON Schema is current (npm run docs renews it)", () => {
  expect(readFileSync(WORKFLOW_SCHEMA_FILE, "utf8")).toBe(workflowJsonSchema());
});
