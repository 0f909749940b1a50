import { expect, test } from "vitest";
import { entriesOf } from "./use-log.ts";

test("a call gets its result across pieces and other calls, and streamed words are joined", () => {
  const call = (id, text) => ({ kind: "tool" as const, call: id, text });
  const result = (id, text) => ({ kind: "result" as const, call: id, text });
  const words = (text) => ({ kind: "words" as const, text });

  const entries = entriesOf([
    { start: 0, entries: [result("gone", "early"), call("a", "using bash"), call("b", "$ ls")] },
    { start: 9, entries: [call("a", "$ make"), result("b", "files"), result("a", "built"), words("Do")] },
    { start: 20, entries: [words("ne."), call("a", "$ make again")] },
  ]);
  expect(entries.map(({ text, result }) => [text, result?.text])).toEqual([
    ["early", undefined],
    ["$ make", "built"],
    ["$ ls", "files"],
    ["Done.", undefined],
    ["$ make again", undefined],
  ]);
});
