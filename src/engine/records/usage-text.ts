import { dollars, type UsageTotal } from "./usage.ts";

/** `12,400 tokens in, 310 tokens out, cost unknown`, or nothing if no agent was at work. */
export function describeUsage(usage: UsageTotal): string | undefined {
  const counts = [tokens(usage, "input_tokens", "in"), tokens(usage, "output_tokens", "out")];
  const cost = describeCost(usage);
  if (counts.some(Boolean)) {
    const [input = "tokens in unknown", output = "tokens out unknown"] = counts;
    return [input, output, cost ?? "cost unknown"].join(", ");
  }
  if (usage.cost_usd !== undefined) return `tokens unknown, ${cost}`;
  return usage.unknown && "tokens and cost unknown";
}

/** `$0.04`, `at least $0.04` or `cost unknown`; nothing if no agent was at work. */
export function describeCost({ cost_usd, partial, unknown }: UsageTotal): string | undefined {
  if (cost_usd === undefined) return unknown && "cost unknown";
  return partial?.includes("cost_usd") ? `at least ${dollars(cost_usd)}` : dollars(cost_usd);
}

function tokens(
  usage: UsageTotal,
  figure: "input_tokens" | "output_tokens",
  way: string,
): string | undefined {
  const count = usage[figure]?.toLocaleString("en-US");
  return count && `${usage.partial?.includes(figure) ? "at least " : ""}${count} tokens ${way}`;
}
