import * as v from "valibot";
import { callEntry, entry, narrator, shownText } from "../../narration.ts";
import { ToolInput } from "../../tool-calls.ts";

const count = v.optional(v.number(), 0);
const StepEnd = v.object({
  reason: v.string(),
  cost: count,
  tokens: v.optional(
    v.object({
      input: count,
      output: count,
      reasoning: count,
      cache: v.optional(v.object({ read: count, write: count }), {}),
    }),
    {},
  ),
});
export const Problem = v.object({
  name: v.string(),
  data: v.optional(
    v.object({
      message: v.optional(v.string()),
      statusCode: v.optional(v.number()),
      isRetryable: v.optional(v.boolean()),
      responseBody: v.optional(v.string()),
    }),
    {},
  ),
});
const Tool = v.object({
  tool: v.string(),
  callID: v.optional(v.string(), ""),
  state: v.object({ input: ToolInput, output: shownText, error: v.optional(v.string(), "") }),
});
const sessionID = v.string();
export const Event = v.variant("type", [
  v.object({ type: v.literal("step_start"), sessionID }),
  v.object({ type: v.literal("text"), sessionID, part: v.object({ text: v.string() }) }),
  v.object({ type: v.literal("tool_use"), sessionID, part: Tool }),
  v.object({ type: v.literal("step_finish"), sessionID, part: StepEnd }),
  v.object({ type: v.literal("error"), sessionID, error: Problem }),
  // Our plugin prints these two.
  v.object({ type: v.literal("deskmoot_alive") }),
  v.object({
    type: v.literal("deskmoot_tool"),
    sessionID,
    callID: v.string(),
    tool: v.string(),
    input: ToolInput,
  }),
]);

const TYPES = /^(?:text|reasoning|tool_use|error|(?:step|deskmoot)_\w+)$/;

export const openCodeNarrator = narrator(TYPES, Event, (event) => {
  if (event.type === "text") return entry("says", event.part.text);
  if (event.type === "error") return entry("error", event.error.data.message ?? event.error.name);
  if (event.type !== "tool_use") return [];

  const { tool, state } = event.part;
  return [...callEntry(tool, state.input), ...entry("output", state.output), ...entry("error", state.error)];
});
