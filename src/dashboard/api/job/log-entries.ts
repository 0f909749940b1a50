import { stripVTControlCharacters } from "node:util";
import * as v from "valibot";
import { parseEvent } from "../../../agents/events.ts";
import { ToolInput, toolActivity } from "../../../agents/progress.ts";

export interface LogEntry {
  /** `text` is output as it was printed. `words` is a part of a sentence, which the next `words` go on with. */
  kind: "text" | "says" | "words" | "thinks" | "tool" | "output" | "error" | "note";
  text: string;
}

const entry = (kind: LogEntry["kind"], text: string | null | undefined): LogEntry[] =>
  text && (kind === "words" || text.trim()) ? [{ kind, text }] : [];

/** A tool's call. A command is given whole, since it is what a reader looks for. */
const call = (tool: string, input: ToolInput): LogEntry[] =>
  entry("tool", input.command ? `$ ${input.command}` : toolActivity(tool.toLowerCase(), input));

/** The events of one `type` that have these fields, and what they read as. */
function on<Fields extends v.ObjectEntries>(
  type: string,
  fields: Fields,
  read: (event: v.InferOutput<v.ObjectSchema<Fields, undefined>>) => LogEntry[],
): v.GenericSchema<unknown, LogEntry[]> {
  return v.pipe(
    v.unknown(),
    v.check((event) => (event as { type?: unknown } | null)?.type === type),
    v.object(fields),
    v.transform(read),
  );
}

const text = v.string();
const maybe = v.nullish(text);
const flag = v.nullish(v.boolean());
const Problem = v.object({ message: text });
const Content = v.union([
  text,
  v.pipe(
    v.array(v.object({ text: maybe })),
    v.transform((parts) => parts.flatMap((part) => part.text ?? []).join("\n")),
  ),
]);

const Block = v.fallback(
  v.union([
    on("text", { text }, (block) => entry("says", block.text)),
    on("thinking", { thinking: text }, (block) => entry("thinks", block.thinking)),
    on("tool_use", { name: text, input: ToolInput }, (block) => call(block.name, block.input)),
    on("tool_result", { content: Content, is_error: flag }, (block) =>
      entry(block.is_error ? "error" : "output", block.content),
    ),
  ]),
  [],
);
const content = v.array(Block);

const CLAUDE = [
  on("assistant", { message: v.object({ content }) }, ({ message }) => message.content.flat()),
  on("user", { message: v.object({ content }) }, ({ message }) =>
    message.content.flat().filter(({ kind }) => kind !== "says"),
  ),
  on("system", { subtype: v.literal("api_retry"), error: text }, ({ error }) =>
    entry("note", `Trying the model again: ${error}`),
  ),
  on("result", { is_error: v.literal(true), result: maybe, subtype: text }, ({ result, subtype }) =>
    entry("error", result || subtype),
  ),
];

const StartedItem = v.union([
  on("command_execution", { command: text }, ({ command }) => call("bash", { command })),
  on("mcp_tool_call", { tool: text }, ({ tool }) => call(tool, {})),
]);
const CompletedItem = v.union([
  on("agent_message", { text }, (item) => entry("says", item.text)),
  on("reasoning", { text }, (item) => entry("thinks", item.text)),
  on("command_execution", { aggregated_output: maybe, status: text }, (item) =>
    entry(item.status === "failed" ? "error" : "output", item.aggregated_output),
  ),
  on("file_change", { changes: v.array(v.object({ path: text })) }, ({ changes }) =>
    changes.flatMap(({ path }) => call("edit", { path })),
  ),
  on("error", { message: text }, ({ message }) => entry("error", message)),
]);

const CODEX = [
  on("item.started", { item: StartedItem }, ({ item }) => item),
  on("item.completed", { item: CompletedItem }, ({ item }) => item),
  on("turn.failed", { error: Problem }, ({ error }) => entry("error", error.message)),
  on("error", { message: text }, ({ message }) => entry("error", message)),
];

const PiReply = v.object({ role: v.literal("assistant"), content, errorMessage: maybe });

const PI = [
  on("message_end", { message: PiReply }, ({ message }) => [
    ...message.content.flat(),
    ...entry("error", message.errorMessage),
  ]),
  on("tool_execution_start", { toolName: text, args: ToolInput }, (event) =>
    call(event.toolName, event.args),
  ),
  on("tool_execution_end", { isError: flag, result: v.object({ content: Content }) }, (event) =>
    entry(event.isError ? "error" : "output", event.result.content),
  ),
];

const GEMINI = [
  on("message", { role: v.literal("assistant"), content: text }, (event) => entry("words", event.content)),
  on("tool_use", { tool_name: text, parameters: ToolInput }, (event) =>
    call(event.tool_name, event.parameters),
  ),
  on("tool_result", { output: maybe, error: v.nullish(Problem) }, ({ output, error }) =>
    error ? entry("error", error.message) : entry("output", output),
  ),
  on("result", { error: Problem }, ({ error }) => entry("error", error.message)),
];

const ToolPart = v.object({ tool: text, state: v.object({ input: ToolInput, output: maybe, error: maybe }) });

const OPENCODE = [
  on("text", { part: v.object({ text }) }, ({ part }) => entry("says", part.text)),
  on("tool_use", { part: ToolPart }, ({ part: { tool, state } }) => [
    ...call(tool, state.input),
    ...entry("output", state.output),
    ...entry("error", state.error),
  ]),
  on(
    "error",
    { error: v.object({ name: text, data: v.nullish(v.object({ message: maybe })) }) },
    ({ error }) => entry("error", error.data?.message ?? error.name),
  ),
];

const ACP = [
  on("text", { text }, (event) => entry("words", event.text)),
  on("tool", { activity: text }, ({ activity }) => entry("tool", activity)),
  on("denied", { what: text }, ({ what }) => entry("error", `Refused: ${what}`)),
  on("failed", { message: text }, ({ message }) => entry("error", message)),
];

/** Ids, counts, and parts of what a later event gives whole. */
const Bookkeeping = v.pipe(
  v.object({
    type: v.pipe(
      text,
      v.regex(
        /^(?:system|user|result|rate_limit_event|init|session|thought|usage|stop|tool_end|message|(?:thread|turn|item)\.\w+|(?:agent|turn|message|step|tool_execution)_\w+)$/,
      ),
    ),
  }),
  v.transform((): LogEntry[] => []),
);

// A record does not say which runtime wrote its log, and the portfolio may have changed since.
const AgentEvent = v.union([...CLAUDE, ...CODEX, ...PI, ...GEMINI, ...OPENCODE, ...ACP, Bookkeeping]);

/** Output as it was printed, less a terminal's colours. */
export function plainEntries(output: string): LogEntry[] {
  return output === "" ? [] : [{ kind: "text", text: stripVTControlCharacters(output) }];
}

/** What an agent said and did. A line that is no known event stays as it is. */
export function agentEntries(output: string): LogEntry[] {
  const entries: LogEntry[] = [];

  for (const line of output.split(/(?<=\n)/)) {
    const told = line.startsWith("{") ? parseEvent(AgentEvent, line) : undefined;
    for (const { kind, text } of told ?? plainEntries(line)) {
      const last = entries.at(-1);
      const plain = stripVTControlCharacters(text);
      if (last?.kind === kind && (kind === "text" || kind === "words")) last.text += plain;
      else entries.push({ kind, text: plain });
    }
  }
  return entries;
}
