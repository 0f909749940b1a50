import { USAGE_FIGURES } from "../../agents/adapter.ts";
import type { JobRow } from "./job.ts";
import type { Job } from "./job-schema.ts";
import type { Usage } from "./result.ts";

type Figure = (typeof USAGE_FIGURES)[number];

/** Failures that may come before the model has done any work. */
const FREE = ["rate_limit", "outage", "usage_limit", "login", "lost_session", "sandbox"];

/**
 * A figure that nobody reported is absent, and `unknown` names it if an agent was at work.
 * `partial` names those that only some attempts reported.
 */
export type UsageTotal = Partial<Record<Figure, number>> & { partial?: Figure[]; unknown?: Figure[] };

export function totalUsage(jobs: Iterable<Pick<Job, "attempts">>): UsageTotal {
  const attempts = [...jobs].flatMap((job) => job.attempts).filter((attempt) => attempt.agent !== undefined);
  const total: UsageTotal = {};
  if (attempts.length === 0) return total;

  for (const figure of USAGE_FIGURES) {
    const reported = attempts.flatMap((attempt) => attempt.usage?.[figure] ?? []);
    if (reported.length === 0) {
      total.unknown = [...(total.unknown ?? []), figure];
      continue;
    }

    total[figure] = reported.reduce((sum, amount) => sum + amount, 0);
    const workedWithout = attempts.some(
      ({ usage, failure }) =>
        usage?.[figure] === undefined && (usage !== undefined || !FREE.includes(failure?.kind ?? "")),
    );
    if (workedWithout) total.partial = [...(total.partial ?? []), figure];
  }
  return total;
}

/** What a bound on cost counts: all that was reported, and the `estimated` part for attempts cut short. */
export function countedCost(jobs: Iterable<Pick<Job, "attempts">>): { spent: number; estimated: number } {
  const usages: Usage[] = [...jobs].flatMap((job) => job.attempts).map(({ usage }) => usage ?? {});
  const estimated = usages.reduce((sum, usage) => sum + (usage.estimated_cost_usd ?? 0), 0);
  return { spent: usages.reduce((sum, usage) => sum + (usage.cost_usd ?? 0), estimated), estimated };
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount < 0.01 ? 4 : 2)}`;
}

/** Sums of cents are not exact: 0.7 + 0.1 is less than 0.8. */
export function hasReached(cost: number, bound: number): boolean {
  return cost >= bound * (1 - 1e-9);
}

/** What one turn used, where the runtime reports the figures in `running` as totals for the whole session. */
export function usageOfTurn(reported: Usage, running: Figure[], before: Usage | undefined): Usage {
  const usage = { ...reported };
  for (const figure of running) {
    const now = reported[figure];
    const earlier = before?.[figure] ?? 0;
    if (now !== undefined && now >= earlier) usage[figure] = now - earlier;
  }

  // Runtimes put 0 for a model whose price they do not know.
  if (reported.cost_usd === 0 && (usage.input_tokens || usage.output_tokens)) delete usage.cost_usd;
  return usage;
}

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

/** When a job was under way, in milliseconds since the epoch. Its wait for needs or for room does not count. */
export function workSpan(job: JobRow): { start: number; end: number } | undefined {
  const began = job.started_at ?? job.claimed?.at ?? (job.outside ? job.created_at : undefined);
  if (began === undefined) return undefined;

  const ended = job.ended_at ?? (job.state === "running" ? undefined : began);
  const end = ended === undefined ? Date.now() : Date.parse(ended);
  return { start: Math.min(Date.parse(began) + (job.waited_ms ?? 0), end), end };
}

/** The time in which at least one job was under way. */
export function timeAtWork(jobs: JobRow[]): number {
  const spans = jobs.flatMap((job) => workSpan(job) ?? []).sort((a, b) => a.start - b.start);

  let total = 0;
  let counted = 0;
  for (const span of spans) {
    const start = Math.max(span.start, counted);
    counted = Math.max(start, span.end);
    total += counted - start;
  }
  return total;
}
