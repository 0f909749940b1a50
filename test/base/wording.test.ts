import { expect, test } from "vitest";
import { brief } from "../../src/agents/transcript.ts";
import { firstFew } from "../../src/base/wording.ts";
import { quoteExcerpt } from "../../src/features/backlog/intake/entry.ts";

test("a list that is cut short says how much is left out", () => {
  expect(firstFew(["a", "b"], 2)).toBe("a, b");
  expect(firstFew(["a", "b", "c", "d"], 2)).toBe("a, b and 2 more");
});

test.each(["", "a"])("text that is cut short never ends in half a character, after %j", (start) => {
  const text = start + "🙂".repeat(200);
  expect(brief(text)).toMatch(/🙂…$/u);
  expect(quoteExcerpt(text)).toMatch(/🙂…"$/u);
});
