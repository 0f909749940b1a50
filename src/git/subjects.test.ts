import fc from "fast-check";
import { expect, test } from "vitest";
import { changeSummaryIn, conformMessage, conventionOfHistory, withCommitlint } from "./subjects.ts";

const subject = (text, convention, paths = ["src/cart/total.js"]) =>
  conformMessage(text, convention, paths).split("\n")[0];

test.each([
  [["start"], "Add a Total.", "Add a Total."],
  [["chore: start", "Initial commit"], "Add a total.", "feat: add a total"],
  [["fix: a", "feat: b"], "Fix(api)!: Drop v1", "fix(api)!: drop v1"],
  [["fix(ui): a", "feat(cart): b", "fix(ui): c"], "Count the first try", "fix(cart): count the first try"],
  [["net: a", "total: b", "net: c"], "Round down", "total: round down"],
  [["net: Do a", "db: Do b", "net: Do c"], "round down", "cart: Round down"],
  [["Do a", "Do b", "Do c"], "parseDate takes null", "parseDate takes null"],
  [["do a", "do b", "do c"], "Round down", "round down"],
])("after %j, %j is written %j", (history, text, wanted) => {
  expect(subject(text, conventionOfHistory(history))).toBe(wanted);
});

test.each([
  `export default { rules: { // 'type-enum': [2, 'always', ['old']]
    'type-enum': [RuleConfigSeverity.Error, 'always', ['change', 'note']], "scope-empty": [2, "never"],
    'scope-enum': [2, 'always', ['ui', 'cart']], 'header-max-length': [2, 'always', 30] } }`,
  "\uFEFFrules:\r\n  type-enum:\r\n    - 2\r\n    - always\r\n    - [change, note] # ours\r\n  scope-empty: [2, never]\r\n  scope-enum: [2, always, [ui, cart]]\r\n  header-max-length: [2, always, 30]\r\n",
])("the rules of commitlint outrank the history, and a long title is kept below", (settings) => {
  const convention = withCommitlint(conventionOfHistory(["Start"]), settings);
  expect(conformMessage("Add a total to every order", convention, ["cart/a.js"])).toBe(
    "change(cart): add a total to\n\nAdd a total to every order",
  );
});

test("any title gets a type and fits, and a second pass changes nothing", () => {
  const convention = withCommitlint({ scopes: [] }, "extends: ['@commitlint/config-angular']");
  const titles = fc.array(fc.stringMatching(/^[A-Za-zÉé]{1,90}[,.]?$/), { minLength: 1, maxLength: 30 });
  const holds = (words) => {
    const made = subject(words.join(" "), convention);
    expect(made).toMatch(/^(?=.{1,72}$)[a-z]+: .*[^.]$/);
    expect(subject(made, convention).toLowerCase()).toBe(made.toLowerCase());
  };
  fc.assert(fc.property(titles, holds), { seed: 1 });
});

test.each([
  ["Done. I've renamed the flag. It was wrong.", "Renamed the flag"],
  ["## Summary:\r\n- **Round the total down**", "Round the total down"],
  ["Done.", undefined],
  ["All tests pass now.", undefined],
  ["Changes that I made:\n- a", undefined],
  ['{"decision": "implemented"}', undefined],
])("the closing words %j say %j", (words, deed) => {
  expect(changeSummaryIn(words)).toBe(deed);
});
