import { defineCommand } from "../../commands/call/command.ts";
import { field } from "../../commands/call/fields.ts";
import { ACTION_VARIABLE } from "./server/act-once.ts";

export default defineCommand({
  input: {
    port: field.integer("The port, or 0 for a free one. By default the one that this Desk had last", {
      min: 0,
      max: 65_535,
    }),
    readOnly: field.flag("Let nobody act through the page, whichever link they have"),
    newToken: field.flag("Make new tokens, which shuts out every URL printed before"),
  },
  details:
    "Prints a URL and serves it on 127.0.0.1 until interrupted. Whoever has that URL can start, answer " +
    "and land work. A second, read-only link goes to stderr, and you can share it. That link and the " +
    "port stay the same after a restart, but to act again you must open the new URL. --json gives both, " +
    "as url and read_only_url.",
  examples: ["deskmoot dashboard", "deskmoot dashboard --port 4700 --read-only"],

  async *stream(options, context) {
    // The server starts this command again for each action, in a process that outlives it.
    if (context.env[ACTION_VARIABLE]) {
      const { performAction } = await import("./server/perform.ts");
      return await performAction(context);
    }

    const { serveDashboard } = await import("./server/serve.ts");
    yield* serveDashboard(context, options);
  },

  text: ({ url }) => `${url}\n`,
});
