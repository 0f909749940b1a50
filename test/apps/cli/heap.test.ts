import { expect, test } from "vitest";
import { COMMANDS } from "../../../src/apps/cli/commands.ts";
import { FRUGAL_COMMANDS } from "../../../src/apps/cli/dispatch.ts";

test("the commands that keep their heap small all exist", () => {
  expect(COMMANDS.map(({ name }) => name)).toEqual(expect.arrayContaining(FRUGAL_COMMANDS));
});
