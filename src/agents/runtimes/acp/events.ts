import * as v from "valibot";

const count = v.optional(v.number());

/** What the bridge prints, one a line. */
export const BridgeEvent = v.variant("type", [
  /** `id` is absent if the agent cannot load the session again. */
  v.object({ type: v.literal("session"), id: v.optional(v.string()) }),
  v.object({ type: v.literal("thought") }),
  v.object({ type: v.literal("text"), text: v.string() }),
  v.object({ type: v.literal("tool"), id: v.string(), activity: v.string() }),
  v.object({ type: v.literal("tool_end"), id: v.string() }),
  v.object({ type: v.literal("denied"), what: v.string() }),
  v.object({
    type: v.literal("usage"),
    usage: v.object({ input_tokens: count, output_tokens: count, cost_usd: count }),
  }),
  v.object({ type: v.literal("stop"), reason: v.string() }),
  /** `code` is that of the agent's JSON-RPC error, and `during` the step that failed. */
  v.object({
    type: v.literal("failed"),
    during: v.picklist(["start", "load", "prompt"]),
    code: v.optional(v.number()),
    message: v.string(),
  }),
]);
export type BridgeEvent = v.InferOutput<typeof BridgeEvent>;
export type Emit = (event: BridgeEvent) => void;
