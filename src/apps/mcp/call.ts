import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../base/refusal.ts";
import { createView } from "../../base/view.ts";
import { admit } from "../../commands/call/admit.ts";
import type { Command } from "../../commands/call/command.ts";
import { inputFrom } from "../../commands/call/input.ts";
import type { Context } from "../../engine/context.ts";
import { type McpCaller, reaches } from "./caller.ts";
import { LONGEST_WAIT_MS, type ToolOffer, type ToolValues } from "./offers.ts";
import { type LoadedTool, loadTool, MOST_KEPT_CHARACTERS, PAGE_CHARACTERS, toolName } from "./tools.ts";

/** Leaves a page some room for the command's notes. */
const ROOM = PAGE_CHARACTERS - 1000;

export interface Call {
  name: string;
  given: ToolValues;
  signal: AbortSignal;
  /** Keeps the server alive for work that outlasts the answer. */
  keep(work: Promise<unknown>): void;
  /** Resolves, after this call has returned, to whether its answer was written out. */
  sent: Promise<boolean>;
}

/** Runs the tool's command as the seat, and gives what a person would read, with the notes after it. */
export async function callTool(
  server: Context,
  caller: McpCaller,
  offer: ToolOffer,
  call: Call,
): Promise<string> {
  requireOffered(offer, caller);
  const tool = await loadTool(offer);
  // Some models send null for each field that they mean to leave out.
  const given = Object.fromEntries(Object.entries(call.given).filter(([, value]) => value !== null));
  const checked = inputFrom(tool.fields, given, {});
  if (tool.offer.guard) tool.offer.guard(await server.desk(), caller, checked);

  const { stdin = "", ...values } = withFixed(tool, caller, given);
  const env = { ...server.env, ATDD_WORKFLOW_SEAT: caller.address };
  const input = inputFrom(tool.command.input, values, env);

  const notes: string[] = [];
  const context: Context = {
    cwd: server.cwd,
    root: server.root,
    desk: server.desk,
    registry: server.registry,
    selfCommand: server.selfCommand,
    env,
    signal: call.signal,
    reply: { room: ROOM, abandoned: call.signal },
    note: (text) => notes.push(text),
    warn: (text) => notes.push(`warning: ${text}`),
    progress: { update() {}, finish() {} },
    stdin: async () => String(stdin),
  };

  const command = await admit(tool.offer.command, tool.command, input, context);
  const text = await outputOf(command, input, context, call);
  return [text.trimEnd(), ...notes].filter(Boolean).join("\n") || "Nothing to show.";
}

function requireOffered(offer: ToolOffer, { rank, address, seat }: McpCaller): void {
  if (reaches(rank, offer.rank)) return;

  const name = toolName(offer);
  if (address === undefined) {
    throw new Refusal("no-seat", `This server has no seat, so it only reads, and ${name} is not offered.`, {
      hint: "Start it as deskmoot mcp --seat <address>, or with ATDD_WORKFLOW_SEAT set.",
    });
  }
  const who = seat?.retired ? `${address}, which has retired` : address;
  throw new Refusal("not-allowed", `${name} is not offered to ${who}.`, {
    hint: "Ask the task's coordinator, or the project's main seat.",
  });
}

function withFixed({ offer }: LoadedTool, caller: McpCaller, given: ToolValues): ToolValues {
  const entries = Object.entries({ ...given, ...offer.fixed?.(caller, given) });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

async function outputOf(command: Command, input: ToolValues, context: Context, call: Call): Promise<string> {
  const show = (output: unknown): string => command.text(output, createView(), input);
  if (command.run) return inTime(Promise.resolve(command.run(input, context)).then(show), call);

  const items = command.stream(input, context);
  if (call.name === "inbox") return firstUntilSent(items, call).then(show);

  let text = "";
  for await (const item of items) {
    text += show(item);
    if (text.length > MOST_KEPT_CHARACTERS) break;
  }
  return text;
}

/** The inbox takes mail off the queue when it is asked to go on, so it is asked only once the mail is out. */
async function firstUntilSent(items: AsyncIterable<unknown>, { sent, keep }: Call): Promise<unknown> {
  const iterator = items[Symbol.asyncIterator]();
  const { value } = await iterator.next();
  keep(sent.then((isOut) => (isOut ? iterator.next() : iterator.return?.())));
  return value;
}

/** A slow step, such as the setup of a claimed job's worktree, goes on after the call has answered. */
async function inTime(work: Promise<string>, { name, keep }: Call): Promise<string> {
  const answered = new AbortController();
  const notice = `${name} is still at work, and will finish by itself. Do not repeat it; see job_list.`;
  const late = sleep(LONGEST_WAIT_MS, notice, { signal: answered.signal });
  try {
    const text = await Promise.race([work, late]);
    keep(work);
    return text;
  } finally {
    answered.abort();
  }
}
