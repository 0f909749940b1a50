import { expect, test } from "vitest";
import { nearest } from "./nearest.ts";

test.for([
  ["codr", "coder"],
  ["SHOP", "Shop"],
  ["shpo", "Shop"],
  ["rnu", "run"],
  ["statsu", "status"],
  ["fix", undefined],
  ["nope", undefined],
  ["", undefined],
])("%j is taken for %j", ([typed, meant]) => {
  expect(nearest(typed, ["coder", "Shop", "run", "pi", "open", "stats", "status"])).toBe(meant);
});
