import { expect, test } from "vitest";
import { show } from "./surroundings.ts";

const shown = (env) => show.answer({}, { desk: { root: "/desks/my team" }, context: { cwd: "/", env } });

test("a command names the Desk only where it would not find it by itself", async () => {
  expect((await shown({ ATDD_WORKFLOW_ROOT: "/desks/my team" })).program).toBe("deskmoot");
  expect((await shown({ HOME: "/nowhere" })).program).toBe("deskmoot --root '/desks/my team'");
});
