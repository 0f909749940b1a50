import { expect, test } from "vitest";
import { waysOn } from "./command.tsx";

test.each([
  ['deskmoot resume r answer "<yes, or no>"', [{ command: 'deskmoot resume r answer "<yes, or no>"' }]],
  [
    'deskmoot resume r retry ["instructions"]\ndeskmoot resume r abort',
    [{ command: "deskmoot resume r retry" }, { command: "deskmoot resume r abort" }],
  ],
  [
    "deskmoot run --task a/b, or overrule it: deskmoot task land a b",
    [{ command: "deskmoot run --task a/b" }, { words: "or overrule it:", command: "deskmoot task land a b" }],
  ],
  [
    "Git refused, or is missing.\nThen: deskmoot resume r",
    [{ words: "Git refused, or is missing." }, { words: "Then:", command: "deskmoot resume r" }],
  ],
])("the commands of a hint are told from its words: %j", (hint, ways) => {
  expect(waysOn(hint)).toEqual(ways);
});
