import { expect, test } from "vitest";
import { show } from "./surroundings.ts";

const program = async (root, context) => (await show.answer({}, { desk: { root }, context })).program;

test("a command names every Desk but the default one, however the dashboard found it", async () => {
  const root = "/desks/my team";
  const named = "deskmoot --root '/desks/my team'";
  expect(await program(root, { cwd: "/", env: { ATDD_WORKFLOW_ROOT: root } })).toBe(named);
  expect(await program(root, { cwd: root, env: { HOME: "/me" } })).toBe(named);
  expect(await program("/me/.local/share/deskmoot/desk", { cwd: "/", env: { HOME: "/me" } })).toBe(
    "deskmoot",
  );
});
