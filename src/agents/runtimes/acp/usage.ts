import * as v from "valibot";
import type { Usage } from "../../adapter.ts";

const count = v.nullish(v.number(), 0);
/** The protocol's draft of token counts, which its stable types leave out. */
const Counted = v.object({
  usage: v.object({ inputTokens: count, outputTokens: count, thoughtTokens: count, totalTokens: count }),
});

export function tokensOf(response: unknown): Usage {
  const parsed = v.safeParse(Counted, response);
  if (!parsed.success) return {};

  const { inputTokens, outputTokens, thoughtTokens, totalTokens } = parsed.output.usage;
  const output_tokens = outputTokens + thoughtTokens;
  // Some agents count cached input in the total alone.
  return { input_tokens: Math.max(inputTokens, totalTokens - output_tokens), output_tokens };
}
