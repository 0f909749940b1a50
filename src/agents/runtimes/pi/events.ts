import * as v from "valibot";
import { callEntry, entry, narrator, shownText } from "../../narration.ts";
import { ToolInput } from "../../tool-calls.ts";

export const Spent = v.object({
  input: v.number(),
  output: v.number(),
  cacheRead: v.optional(v.number(), 0),
  cacheWrite: v.optional(v.number(), 0),
  cost: v.optional(v.object({ total: v.number() })),
});
const Content = v.array(v.object({ type: v.string(), text: shownText, thinking: shownText }));
export const Reply = v.object({
  role: v.literal("assistant"),
  content: Content,
  stopReason: v.string(),
  errorMessage: v.optional(v.string()),
  usage: v.optional(Spent),
});
const call = { toolCallId: v.string(), toolName: v.string() };
export const Event = v.variant("type", [
  v.object({ type: v.literal("session"), id: v.string() }),
  v.object({ type: v.literal("turn_start") }),
  v.object({ type: v.literal("message_end"), message: Reply }),
  v.object({ type: v.literal("tool_execution_start"), ...call, args: ToolInput }),
  v.object({
    type: v.literal("tool_execution_end"),
    ...call,
    isError: v.boolean(),
    result: v.fallback(v.object({ content: Content }), { content: [] }),
  }),
  v.object({ type: v.literal("auto_retry_start"), attempt: v.number(), maxAttempts: v.number() }),
  v.object({ type: v.literal("compaction_end"), result: v.object({ usage: Spent }) }),
  v.object({ type: v.literal("agent_settled") }),
]);

const TYPES =
  /^(?:session|queue_update|entry_appended|(?:agent|turn|message|tool_execution|auto_retry|compaction|summarization_retry|session_info|thinking_level)_\w+)$/;

export const piNarrator = narrator(TYPES, Event, (event) => {
  switch (event.type) {
    case "message_end": {
      const { content, errorMessage } = event.message;
      const said = content.flatMap(({ text, thinking }) => [
        ...entry("thinks", thinking),
        ...entry("says", text),
      ]);
      return [...said, ...entry("error", errorMessage)];
    }
    case "tool_execution_start":
      return callEntry(event.toolName, event.args);
    case "tool_execution_end":
      return entry(event.isError ? "error" : "output", contentText(event.result));
    default:
      return [];
  }
});

export function contentText({ content }: { content: v.InferOutput<typeof Content> }): string {
  return content.flatMap(({ type, text }) => (type === "text" && text) || []).join("\n");
}
