import type { UsageTotal } from "../../../../engine/records/usage.ts";
import { formatCost, formatTokens, NONE } from "./format.ts";

/** `12.4K in · 310 out · $0.04`. What nobody reported never shows as zero. */
export function UsageText({ usage, only }: { usage: UsageTotal | null | undefined; only?: "cost" | "tokens" }) {
  const parts = usage ? [only !== "cost" && tokensOf(usage), only !== "tokens" && costOf(usage)] : [];
  return <span class="usage">{parts.filter(Boolean).join(" · ") || NONE}</span>;
}

function tokensOf(usage: UsageTotal): string | undefined {
  const counts = (["input_tokens", "output_tokens"] as const).flatMap((figure) => {
    const count = usage[figure];
    const way = figure === "input_tokens" ? "in" : "out";
    return count === undefined
      ? []
      : `${usage.partial?.includes(figure) ? "≥ " : ""}${formatTokens(count)} ${way}`;
  });
  return counts.join(" · ") || (usage.unknown && "tokens unknown");
}

function costOf({ cost_usd, partial, unknown }: UsageTotal): string | undefined {
  if (cost_usd === undefined) return unknown && "cost unknown";
  return `${partial?.includes("cost_usd") ? "≥ " : ""}${formatCost(cost_usd)}`;
}
