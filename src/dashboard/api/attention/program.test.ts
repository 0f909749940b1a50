import { expect, test } from "vitest";
import { programFor } from "./program.ts";

const shown = (env) => programFor({ desk: { root: "/desks/my team" }, context: { cwd: "/", env } });

test("a command names the Desk only where it would not find it by itself", () => {
  expect(shown({ ATDD_WORKFLOW_ROOT: "/desks/my team" })).toBe("deskmoot");
  expect(shown({ HOME: "/nowhere" })).toBe("deskmoot --root '/desks/my team'");
});
