import { expect, test } from "vitest";
import { AnswerText, LONGEST_ANSWER } from "./transcript.ts";

test("an answer is whole up to its limit, and then keeps its end", () => {
  const text = new AnswerText();
  for (const half of "🙂".split("")) text.add(half);
  expect(text.toString()).toBe("🙂");

  text.add("a".repeat(LONGEST_ANSWER - 3));
  text.add("b");
  expect([text.isCut, text.toString().slice(0, 3)]).toEqual([false, "🙂a"]);

  text.add("c".repeat(2 * LONGEST_ANSWER - 2));
  text.add("the énd");
  expect(text.isCut).toBe(true);
  expect(text.toString() === "the énd".padStart(LONGEST_ANSWER, "c")).toBe(true);

  text.clear();
  text.add("anew");
  expect([text.isCut, text.toString()]).toEqual([false, "anew"]);
});
