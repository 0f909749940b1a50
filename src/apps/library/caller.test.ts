import { expect, test } from "vitest";
import { Caller } from "./caller.ts";

test("a bare path is refused with the call that the library exports", () => {
  expect(() => new Caller("desk" as never)).toThrow("Name the Desk with openDesk({ root }).");
});
