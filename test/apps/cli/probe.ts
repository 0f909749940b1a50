// The real front door over a few commands that show what they were given.
import { once } from "node:events";
import { runProgram } from "../../../src/apps/cli/dispatch.ts";
import { defineCommand, EXIT } from "../../../src/commands/call/command.ts";
import { field } from "../../../src/commands/call/fields.ts";

const shown = { examples: [], text: () => "shown" };

const commands = {
  echo: defineCommand({
    ...shown,
    input: {
      goal: field.longText("Goal", { positional: true, required: true, maxBytes: 2_000_000 }),
      body: field.longText("Body"),
      check: field.list("Check"),
      dependsOn: field.list("Dependencies", { commas: true }),
      rounds: field.integer("Rounds", { min: 1, max: 9, default: 3 }),
      timeout: field.duration("Timeout"),
      mode: field.choice("Mode", ["squash", "merge"]),
      by: field.actor("Actor"),
      dryRun: field.flag("Dry run"),
    },
    run: (input) => input,
  }),

  pause: defineCommand({ ...shown, input: {}, run: () => ({}), exitStatus: () => EXIT.paused }),

  crash: defineCommand({ ...shown, input: {}, run: () => JSON.parse("{") }),

  wait: defineCommand({
    ...shown,
    input: {},
    async run(_input, { signal, progress, note }) {
      progress.update("wait", { label: "waiting", detail: "for a signal", startedAt: Date.now() });
      setInterval(() => {}, 1000);
      await once(signal, "abort");
      note("cleaned up");
    },
  }),

  count: defineCommand({
    examples: [],
    input: {},
    async *stream() {
      for (let count = 1; ; count++) yield { count };
    },
    text: ({ count }) => `${count}\n`,
  }),
};

const table = Object.entries(commands).map(([name, command]) => ({
  name,
  summary: name,
  load: async () => ({ default: command }),
}));
void runProgram(table, process.argv.slice(2));
