import { createView } from "../../base/view.ts";
import { type Command, EXIT } from "../../commands/call/command.ts";
import type { Context } from "../../engine/context.ts";
import type { Terminal } from "./terminal.ts";

interface Call {
  command: Command;
  input: Record<string, unknown>;
  context: Context;
  json: boolean;
}

/** Runs the command, prints its output and gives its exit status. */
export async function perform(call: Call, terminal: Terminal): Promise<number> {
  const { command, input, context } = call;
  if (command.stream) return printStream(command.stream(input, context), call, terminal);

  const output = await command.run(input, context);
  await terminal.reporter.close();

  const { stdout } = terminal;
  if (call.json) stdout.json(output);
  else stdout.line(command.text(output, createView(stdout.width, { colour: stdout.showsColour }), input));
  return command.exitStatus?.(output) ?? EXIT.done;
}

async function printStream(items: AsyncIterable<unknown>, call: Call, terminal: Terminal): Promise<number> {
  const { stdout, reporter } = terminal;
  const view = createView(stdout.width);
  let status: number = EXIT.done;
  let held = "";

  for await (const item of items) {
    reporter.makeRoom();
    if (call.json) {
      stdout.json(item, { oneLine: true });
    } else {
      // A carriage return is harmless only before a line feed, which may open the next item.
      const text = held + call.command.text(item, view, call.input);
      held = text.endsWith("\r") ? "\r" : "";
      stdout.text(held ? text.slice(0, -1) : text);
    }
    status = call.command.exitStatus?.(item) ?? EXIT.done;

    await stdout.drained();
    if (stdout.closed) break;
  }

  stdout.text(held);
  return status;
}
