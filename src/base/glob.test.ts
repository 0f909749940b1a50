import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { globMatcher } from "./glob.ts";

const joined = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }).map((each) => each.join(""));
const GLOB =
  "a b . / * * ** **/ ? [ab] [^a] [[:alpha:]] {a,b*} {1..3} +(a|b) !(a) *(ab) ?(b) @(a|.) ( ) [ \\* ! é";

test("a glob means what it means to picomatch", () => {
  const options = fc.constantFrom({}, { dot: true, posix: true, nonegate: true, flags: "s" });
  const texts = fc.array(joined([..."aaabb./2*é\n"], 5), { minLength: 30, maxLength: 30 });
  fc.assert(
    fc.property(joined(GLOB.split(" "), 4), options, texts, (glob, given, all) => {
      const expression = picomatch.makeRe(glob, given);
      expect(all.filter(globMatcher(glob, given))).toEqual(
        all.filter((text) => text === glob || expression.test(text)),
      );
    }),
    { seed: 7, numRuns: 1500 },
  );
});

test.each([
  [`${"*a".repeat(40)}*b`, "a".repeat(250)],
  [`${"**/a/".repeat(30)}b`, "a/".repeat(100)],
  [`${"{a,aa}".repeat(60)}b`, "a".repeat(100)],
  [`${"!(b)a".repeat(30)}b`, "a".repeat(100)],
])("a glob with countless ways to fail still ends (%#)", (glob, text) => {
  expect([text, `${text}b`].map(globMatcher(glob))).toEqual([false, true]);
});

test("what no glob can say is refused", () => {
  expect(() => globMatcher("(a*)\\1")).toThrow("refers back");
});
