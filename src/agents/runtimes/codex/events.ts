import * as v from "valibot";
import type { LogEntry } from "../../adapter.ts";
import { callEntry, entry, narrator } from "../../narration.ts";

const SHELL_CALL = /^\S*sh -l?c (['"]?)(.*)\1$/s;

const id = v.string();
const status = v.string();
const Item = v.variant("type", [
  v.object({ type: v.literal("agent_message"), text: v.string() }),
  v.object({ type: v.literal("reasoning"), text: v.string() }),
  // A warning, after which the turn goes on.
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({
    type: v.literal("command_execution"),
    id,
    status,
    command: v.string(),
    aggregated_output: v.optional(v.string(), ""),
  }),
  v.object({ type: v.literal("file_change"), id, status, changes: v.array(v.object({ path: v.string() })) }),
  v.object({ type: v.literal("mcp_tool_call"), id, status, tool: v.string() }),
  v.object({ type: v.literal("collab_tool_call"), id, status, tool: v.string() }),
]);
export type ToolItem = Extract<v.InferOutput<typeof Item>, { id: string }>;

export const Event = v.variant("type", [
  v.object({ type: v.literal("thread.started"), thread_id: v.string() }),
  v.object({ type: v.picklist(["item.started", "item.completed"]), item: Item }),
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({ type: v.literal("turn.failed"), error: v.object({ message: v.string() }) }),
  v.object({
    type: v.literal("turn.completed"),
    usage: v.fallback(v.object({ input_tokens: v.number(), output_tokens: v.number() }), {
      input_tokens: 0,
      output_tokens: 0,
    }),
  }),
]);

export const codexNarrator = narrator(/^(?:error|(?:thread|turn|item)\.\w+)$/, Event, (event) => {
  if (event.type === "item.started") return narrateStart(event.item);
  if (event.type === "item.completed") return narrateEnd(event.item);
  if (event.type === "turn.failed") return entry("error", event.error.message);
  return event.type === "error" ? entry("error", event.message) : [];
});

function narrateStart(item: v.InferOutput<typeof Item>): LogEntry[] {
  if (item.type === "command_execution") return callEntry("bash", { command: withoutShell(item.command) });
  return "tool" in item ? callEntry(item.tool, {}) : [];
}

function narrateEnd(item: v.InferOutput<typeof Item>): LogEntry[] {
  switch (item.type) {
    case "agent_message":
      return entry("says", item.text);
    case "reasoning":
      return entry("thinks", item.text);
    case "error":
      return entry("note", item.message);
    case "command_execution":
      return entry(item.status === "failed" ? "error" : "output", item.aggregated_output);
    case "file_change":
      return item.changes.flatMap(({ path }) => callEntry("edit", { path }));
    default:
      return [];
  }
}

export function withoutShell(command: string): string {
  return SHELL_CALL.exec(command)?.[2] ?? command;
}
