import { expect, test } from "vitest";
import { FRUGAL_COMMANDS } from "../../../src/apps/cli/heap.ts";
import { COMMANDS } from "../../../src/commands/table.ts";

test("the commands that keep their heap small all exist", () => {
  expect(COMMANDS.map(({ name }) => name)).toEqual(expect.arrayContaining(FRUGAL_COMMANDS));
});
