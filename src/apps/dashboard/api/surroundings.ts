import { commandLine } from "../../../base/shell-word.ts";
import { defaultDesk } from "../../../desk/locate.ts";
import { configuredQueue } from "../../../engine/fleet.ts";
import { defineQuery } from "./query.ts";

/** What follows from where the dashboard was started, and so holds for as long as it runs. */
export const show = defineQuery({
  run: (_input, { desk, context: { env } }) => ({
    /** How a command must begin to reach this Desk from another shell, whose folder and variables differ. */
    program: defaultDesk(env) === desk.root ? "deskmoot" : commandLine("deskmoot", "--root", desk.root),
    hasQueue: configuredQueue(env) !== undefined,
  }),
});
