import { expect, test } from "vitest";
import { readRanking } from "./rank.ts";

const SHOWN = ["first", "second", "third"];
const answer = (ranking) => JSON.stringify({ decision: "approved", summary: "Why.", ranking });

test.each([
  [answer(["B", "C", "A"])],
  [answer(["change b", " c", "A"])],
  [`\`\`\`json\n{"gitmoot_result": ${answer(["B", "C", "A"])}}\n\`\`\``],
  [`One diff says ${answer(["A", "B", "C"])}, but: ${answer(["B", "C", "A"])}`],
])("a ranking is read from %s", (text) => {
  expect(readRanking(text, SHOWN)).toEqual(["second", "third", "first"]);
});

test.each([
  ["B is best."],
  [answer(undefined)],
  [answer(["B", "A"])],
  [answer(["B", "B", "A"])],
  [answer(["A", "B", "D"])],
  [answer([2, 1, 3])],
  [`One diff says ${answer(["A", "B", "C"])}. ${answer(undefined)}`],
])("%s is no ranking", (text) => {
  expect(readRanking(text, SHOWN)).toEqual([]);
});
