import * as v from "valibot";
import { callEntry, entry, narrator, shownText } from "../../narration.ts";
import { ToolInput } from "../../tool-calls.ts";

export const Problem = v.object({ type: v.string(), message: v.string() });
const count = v.optional(v.number(), 0);
export const Result = v.object({
  type: v.literal("result"),
  status: v.string(),
  error: v.optional(Problem),
  stats: v.optional(v.object({ input_tokens: count, output_tokens: count, total_tokens: count }), {}),
});
export const Event = v.variant("type", [
  v.object({ type: v.literal("init"), session_id: v.string() }),
  v.object({ type: v.literal("message"), role: v.literal("assistant"), content: v.string() }),
  v.object({
    type: v.literal("tool_use"),
    tool_id: v.string(),
    tool_name: v.string(),
    parameters: ToolInput,
  }),
  v.object({
    type: v.literal("tool_result"),
    tool_id: v.string(),
    output: shownText,
    error: v.optional(Problem),
  }),
  v.object({ type: v.literal("error"), message: v.string() }),
  Result,
]);

export const geminiNarrator = narrator(
  /^(?:init|message|tool_use|tool_result|error|result)$/,
  Event,
  (event) => {
    switch (event.type) {
      case "message":
        return entry("words", event.content);
      case "tool_use":
        return callEntry(event.tool_name, event.parameters);
      case "tool_result":
        return event.error ? entry("error", event.error.message) : entry("output", event.output);
      case "error":
        return entry("error", event.message);
      case "result":
        return entry("error", event.error?.message);
      default:
        return [];
    }
  },
);
