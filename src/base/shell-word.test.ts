import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commandLine } from "./shell-word.ts";

test("a shell reads every word back as it was given", () => {
  const unit = fc.constantFrom(..."a=%-/ '\"\\$`!*~#;&|(){}<>\né");
  const words = fc.sample(fc.string({ unit, maxLength: 6 }), { seed: 7, numRuns: 500 });

  const printed = execFileSync("sh", ["-c", commandLine("printf", "%s\\0", ...words)], { encoding: "utf8" });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
});

test("only the words that need quotes have them", () => {
  expect(commandLine("A=b", "--to=main@shop", "./a,b", "", "it's", "a\\b")).toBe(
    String.raw`'A=b' --to=main@shop ./a,b '' 'it'\''s' 'a\b'`,
  );
});
