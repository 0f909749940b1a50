import { defineCommand } from "../../commands/call/command.ts";
import { field } from "../../commands/call/fields.ts";

export default defineCommand({
  input: {
    port: field.integer("The port, or 0 for a free one. By default the one that this Desk had last", {
      min: 0,
      max: 65_535,
    }),
    newToken: field.flag("Make a new token, which shuts out every URL printed before"),
  },
  details:
    "Prints a URL and serves it on 127.0.0.1 until interrupted. The pages only read. The URL carries a token, " +
    "so whoever has it can see the Desk. Port and token outlast a restart, and open pages catch up.",
  examples: ["deskmoot dashboard", "deskmoot dashboard --port 4700"],

  async *stream(options, context) {
    const { serveDashboard } = await import("./server/serve.ts");
    yield* serveDashboard(context, options);
  },

  text: ({ url }) => `${url}\n`,
});
