import { commandLine } from "../../../base/shell-word.ts";
import { locateDesk } from "../../../desk/locate.ts";
import { configuredQueue } from "../../../engine/fleet.ts";
import { defineQuery } from "./query.ts";

/** What follows from where the dashboard was started, and so holds for as long as it runs. */
export const show = defineQuery({
  run: (_input, { desk, context: { cwd, env } }) => ({
    /** How a command must begin to reach this Desk from there. */
    program:
      locateDesk({ cwd, env }).root === desk.root ? "deskmoot" : commandLine("deskmoot", "--root", desk.root),
    hasQueue: configuredQueue(env) !== undefined,
  }),
});
