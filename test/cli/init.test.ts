import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

test("init makes the default Desk", async () => {
  const { cli, desk } = scratch();
  expect((await cli("init --json")).json).toEqual({ root: desk, created: true, agents: [] });
});
