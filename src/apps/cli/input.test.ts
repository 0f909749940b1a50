import fc from "fast-check";
import { expect, test } from "vitest";
import { field } from "../../commands/call/fields.ts";
import { tokenize } from "./arguments.ts";
import { COMMANDS } from "./commands.ts";
import { withRoot } from "./hints.ts";
import { assignTokens } from "./input.ts";

const task = field.task();
const SHAPES = {
  land: { task },
  pick: { task, next: field.positional("") },
  revert: { task, next: field.optionalPositional("") },
};

function dealt(fields, words) {
  const { typed, surplus } = assignTokens(tokenize(words, fields), fields, (word) => word === "shop");
  return [typed.get("task")?.[0], typed.get("next")?.[0], ...surplus];
}

test.for([
  ["land", [], [undefined, undefined]],
  ["land", ["cart", "it is fine"], ["cart", undefined, "it is fine"]],
  ["pick", ["2"], [undefined, "2"]],
  ["pick", ["shop/cart"], ["shop/cart", undefined]],
  ["revert", ["shop", "cart"], ["shop/cart", undefined]],
  ["revert", ["it broke a/b"], [undefined, "it broke a/b"]],
])("%s deals out %j", ([shape, words, expected]) => {
  expect(dealt(SHAPES[shape], words)).toEqual(expected);
});

test("each way to name a task leaves the next positional its word", () => {
  const id = fc.stringMatching(/^[a-r][a-z0-9-]{0,8}$/);
  const next = fc.oneof(id, fc.constant("it broke"));
  const property = fc.property(id, next, fc.constantFrom("pick", "revert"), (cart, word, shape) => {
    expect(dealt(SHAPES[shape], [cart, word])).toEqual([cart, word]);
    expect(dealt(SHAPES[shape], ["shop", cart, word])).toEqual([`shop/${cart}`, word]);
    expect(dealt(SHAPES[shape], [`shop/${cart}`, word])).toEqual([`shop/${cart}`, word]);
  });
  fc.assert(property, { seed: 19 });
});

test("--root goes into each command of a hint, and nowhere else", () => {
  const hint = withRoot(COMMANDS, "/srv/my $& desk");
  const program = "deskmoot --root '/srv/my $& desk'";
  expect(hint("deskmoot resume r, or: deskmoot task land a/b")).toBe(
    `${program} resume r, or: ${program} task land a/b`,
  );
  for (const text of ["/deskmoot resume", "deskmoot is here", "deskmoot status --root x", "deskmoot init"])
    expect(hint(text)).toBe(text);
});
