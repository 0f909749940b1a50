import fc from "fast-check";
import { expect, test } from "vitest";
import { keyStages } from "./keys.ts";

function stage(name, run, needs = []) {
  const from = needs.map((need) => ({ stage: need }));
  return { name, run, from, type: "custom", priority: 3, retry: 0, approve: false };
}

function redone(before, after) {
  return after.filter(({ key }) => !before.some((each) => each.key === key)).map(({ name }) => name);
}

test("an edit gives new keys to its stage and all that follow, and undoing it revives none", () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(11), { maxLength: 3 }), { minLength: 1, maxLength: 12 });
  const property = fc.property(graphs, fc.nat(), (edges, pick) => {
    const edited = pick % edges.length;
    const needs = edges.map((list, index) => list.filter((need) => need < index));
    const follows = (index) => index === edited || needs[index].some(follows);
    const plan = (command, earlier, revision) => {
      const stages = needs.map((list, index) =>
        stage(String(index), index === edited ? command : "true", list.map(String)),
      );
      return keyStages({ stages, inputs: {} }, earlier, revision);
    };

    const first = plan("one", [], 1);
    const second = plan("two", first, 2);
    const followers = [...needs.keys()].filter(follows).map(String);
    expect(redone(first, plan("one", first, 2))).toEqual([]);
    expect(redone(first, second)).toEqual(followers);
    expect(redone([...first, ...second], plan("one", second, 3))).toEqual(followers);
  });
  fc.assert(property, { seed: 4, numRuns: 100 });
});

test("a command gets, and depends on, only the inputs that it names", () => {
  const stages = [stage("short", 'echo "$INPUT_TAG"'), stage("long", 'echo "$INPUT_TAG_NOTE"')];
  const first = keyStages({ stages, inputs: { tag: "1", "tag-note": "x" } }, [], 1);
  const second = keyStages({ stages, inputs: { tag: "2", "tag-note": "x" } }, first, 2);

  expect(second.map(({ variables }) => variables)).toEqual([{ INPUT_TAG: "2" }, { INPUT_TAG_NOTE: "x" }]);
  expect(redone(first, second)).toEqual(["short"]);
});

test("names that differ only in case or punctuation get keys of their own", () => {
  const stages = ["a b", "A-B", "a.b"].map((name) => stage(name, "true"));
  expect(new Set(keyStages({ stages, inputs: {} }, [], 1).map(({ key }) => key)).size).toBe(3);
});
