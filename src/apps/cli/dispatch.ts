import { version } from "../../../package.json";
import { allowHeapTuning, keepHeapSmall } from "../../base/garbage.ts";
import { UsageError } from "../../base/refusal.ts";
import { safeText } from "../../base/safe-text.ts";
import { createView, type View } from "../../base/view.ts";
import { admit } from "../../commands/call/admit.ts";
import { type Command, describeFailure, EXIT, failureText } from "../../commands/call/command.ts";
import { type InputFields, namesTask } from "../../commands/call/fields.ts";
import type { Entry } from "../../commands/table.ts";
import { locateDesk } from "../../desk/locate.ts";
import type { Context } from "../../engine/context.ts";
import { Store } from "../../store/store.ts";
import { type CommandRoute, findRoute, hasFlag, isGlobal, tokenize, typedCommand } from "./arguments.ts";
import { withRoot } from "./hints.ts";
import { assignTokens, readInput, textFilesOf } from "./input.ts";
import { Terminal } from "./terminal.ts";
import {
  incompleteName,
  optionTooEarly,
  refuseReplacedOption,
  spareWord,
  unknownCommand,
} from "./usage-errors.ts";

/** Does what `argv` asks, then ends the process once its output has been taken. */
export async function runProgram(table: Entry[], argv: string[]): Promise<never> {
  const terminal = new Terminal();
  const invocation = new Invocation(table, findRoute(table, argv), terminal);
  let status = await invocation.run().catch((thrown) => invocation.fail(thrown));

  await terminal.reporter.close();
  await terminal.stdout.drained();
  if (terminal.stdout.fault) status = invocation.fail(terminal.stdout.fault);
  await terminal.stderr.drained();

  process.exit(terminal.interruption.happened ? EXIT.interrupted : status);
}

class Invocation {
  #json = false;
  #hint: View["hint"] = (text) => text;

  constructor(
    private readonly table: Entry[],
    private readonly route: CommandRoute,
    private readonly terminal: Terminal,
  ) {}

  async run(): Promise<number> {
    const { name, entry, argv } = this.route;
    const command = (await entry?.load())?.default;
    const fields = command?.input ?? {};
    const tokens = tokenize(argv, fields);
    this.#json = hasFlag(tokens, "json");

    const stranger = tokens.find((token) => token.kind === "word" || !isGlobal(token));
    if (!command && stranger?.kind === "word") throw unknownCommand(this.table, name, stranger.text);
    if (hasFlag(tokens, "help") || asksForHelp(argv, fields)) return this.#showHelp(hasFlag(tokens, "all"));
    if (hasFlag(tokens, "version")) return this.#show({ version }, version);
    if (!command && stranger?.kind === "flag") throw optionTooEarly(this.table, name, stranger);

    refuseReplacedOption(name, tokens);
    const { typed, surplus } = assignTokens(tokens, fields, isProject);
    if (!command && name === "") return this.#showHelp();
    if (!command) throw incompleteName(this.table, name);
    if (surplus[0] !== undefined) throw spareWord(this.table, name, surplus[0], fields);

    const [root] = typed.get("root") ?? [];
    if (root === "") throw new UsageError("--root is empty.", { hint: "Name the Desk's folder." });
    if (root !== undefined) this.#hint = withRoot(this.table, root);

    const input = await readInput(fields, typed, process.env);
    const textFiles = textFilesOf(fields, typed);
    const { reporter } = this.terminal;
    const hint = this.#hint;
    const context = Object.assign(this.terminal.context(root), {
      textFiles,
      note: (text: string) => reporter.note(hint(text)),
      warn: (text: string) => reporter.warn(hint(text)),
    });
    allowHeapTuning();
    if (FRUGAL_COMMANDS.includes(name)) keepHeapSmall();
    const admitted = await admit(name, command, input, context, async () => {
      if (!Object.values(fields).some(namesTask)) return;
      const { resolveTaskNames } = await import("../../commands/call/task-names.ts");
      await resolveTaskNames(name, fields, input, context);
    });
    return perform({ command: admitted, input, context, json: this.#json, hint }, this.terminal);
  }

  fail(thrown: unknown): number {
    const { stdout, reporter } = this.terminal;
    const failure = describeFailure(thrown, typedCommand(this.route.name, "--help"), process.env);

    reporter.makeRoom();
    if (this.#json && !stdout.closed) stdout.json({ error: failure.error }, { oneLine: true });
    else reporter.note(failureText(failure, createView(undefined, { hint: this.#hint })));
    return failure.status;
  }

  async #showHelp(all = false): Promise<number> {
    const { helpFor } = await import("./help.ts");
    const help = await helpFor(this.table, this.route.name, createView(), all);
    return this.#show({ help: safeText(help, { colour: false }) }, help);
  }

  #show(value: object, text: string): number {
    if (this.#json) this.terminal.stdout.json(value);
    else this.terminal.stdout.line(text);
    return EXIT.done;
  }
}

function isProject(word: string, root: string | undefined): boolean {
  const desk = new Store(locateDesk({ root, cwd: process.cwd(), env: process.env }).root);
  return desk.names("work").includes(word);
}

/** Nobody means `run help` as a goal, and an agent would be paid for it. `run -- help` is one. */
function asksForHelp(argv: string[], fields: InputFields): boolean {
  const kind = Object.values(fields).find(({ positional }) => positional)?.kind;
  return argv.length === 1 && argv[0] === "help" && kind !== "text" && kind !== "list";
}

interface Call {
  command: Command;
  input: Record<string, unknown>;
  context: Context;
  json: boolean;
  hint: View["hint"];
}

/** Runs the command, prints its output and gives its exit status. */
async function perform(call: Call, terminal: Terminal): Promise<number> {
  const { command, input, context } = call;
  if (command.stream) return printStream(command.stream(input, context), call, terminal);

  const output = await command.run(input, context);
  await terminal.reporter.close();

  const { stdout } = terminal;
  if (call.json) stdout.json(output);
  else
    stdout.line(
      command.text(output, createView(stdout.width, { colour: stdout.showsColour, hint: call.hint }), input),
    );
  return command.exitStatus?.(output) ?? EXIT.done;
}

async function printStream(items: AsyncIterable<unknown>, call: Call, terminal: Terminal): Promise<number> {
  const { stdout, reporter } = terminal;
  const view = createView(stdout.width, { hint: call.hint });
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

/** These stay for hours, or hold a whole Desk or workflow. The others are over before their garbage matters. */
export const FRUGAL_COMMANDS = [
  "dashboard",
  "doctor",
  "gc",
  "mcp",
  "resume",
  "sync",
  "watch",
  "worker",
  "workflow run",
];
