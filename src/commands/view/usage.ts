import type { UsageTotal } from "../../jobs/usage.ts";

/** `12,400 tokens in, 310 tokens out, $0.04`, or nothing if no agent reported a figure. */
export function describeUsage({
  input_tokens,
  output_tokens,
  cost_usd,
  partial,
}: UsageTotal): string | undefined {
  const figures = [
    ["input_tokens", input_tokens !== undefined && `${input_tokens.toLocaleString("en-US")} tokens in`],
    ["output_tokens", output_tokens !== undefined && `${output_tokens.toLocaleString("en-US")} tokens out`],
    ["cost_usd", cost_usd !== undefined && `$${cost_usd.toFixed(cost_usd < 0.01 ? 4 : 2)}`],
  ] as const;

  const reported = figures.flatMap(([name, text]) =>
    text ? [partial?.includes(name) ? `at least ${text}` : text] : [],
  );
  return reported.join(", ") || undefined;
}
