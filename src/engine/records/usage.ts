import { type Usage as Counts, USAGE_FIGURES } from "../../agents/adapter.ts";
import type { Price } from "../../desk/portfolio.ts";
import type { JobRow } from "./job.ts";
import type { Job } from "./job-schema.ts";
import type { Attempt, Usage } from "./result.ts";

type Figure = (typeof USAGE_FIGURES)[number];

/** Failures that may come before the model has done any work. */
const FREE = ["rate_limit", "outage", "usage_limit", "login", "lost_session", "sandbox"];

/**
 * A figure that nobody reported is absent, and `unknown` names it if an agent was at work.
 * `partial` names those that only some attempts reported.
 */
export interface UsageTotal extends Partial<Record<Figure, number>> {
  /** The part of `cost_usd` that no agent reported, and that a price in the portfolio gave. */
  estimated_usd?: number;
  partial?: Figure[];
  unknown?: Figure[];
}

/** What totals need of an attempt. */
export type Spending = Pick<Attempt, "agent" | "usage"> & { failure?: { kind: string } };

/** False if the attempt was turned away before the model had done anything. */
export function didWork({ usage, failure }: Spending): boolean {
  return usage !== undefined || !FREE.includes(failure?.kind ?? "");
}

export function totalUsage(jobs: Iterable<{ attempts: Spending[] }>): UsageTotal {
  const tallies = { input_tokens: new Tally(), output_tokens: new Tally(), cost_usd: new Tally() };
  const priced = new Tally();
  let hadAgent = false;

  for (const { attempts } of jobs) {
    for (const attempt of attempts) {
      if (attempt.agent === undefined) continue;
      hadAgent = true;
      if (!didWork(attempt)) continue;

      const { usage } = attempt;
      tallies.input_tokens.add(usage?.input_tokens);
      tallies.output_tokens.add(usage?.output_tokens);
      tallies.cost_usd.add(usage?.cost_usd ?? usage?.priced_usd);
      priced.add(usage?.priced_usd);
    }
  }

  const total: UsageTotal = {};
  for (const figure of hadAgent ? USAGE_FIGURES : []) {
    const { sum, hasGaps } = tallies[figure];
    if (sum === undefined) total.unknown = [...(total.unknown ?? []), figure];
    else total[figure] = sum;
    if (sum !== undefined && hasGaps) total.partial = [...(total.partial ?? []), figure];
  }
  if (priced.sum !== undefined) total.estimated_usd = priced.sum;
  return total;
}

/** A sum that is absent until an amount is known, and remembers whether any was not. */
class Tally {
  sum: number | undefined;
  hasGaps = false;

  add(amount: number | undefined): void {
    if (amount === undefined) this.hasGaps = true;
    else this.sum = (this.sum ?? 0) + amount;
  }
}

/** Gives an attempt that has tokens and no cost an estimate. One that it has already is kept. */
export function withPrice<A extends Pick<Attempt, "usage">>(attempt: A, price: Price | undefined): A {
  const { usage } = attempt;
  if (!price || !usage || (usage.cost_usd ?? usage.priced_usd) !== undefined) return attempt;
  if ((usage.input_tokens ?? usage.output_tokens) === undefined) return attempt;

  const { input_tokens: input = 0, output_tokens: output = 0 } = usage;
  const cached = Math.min(usage.cached_input_tokens ?? 0, input);
  const forInput = (input - cached) * price.input + cached * (price.cached_input ?? price.input);
  return { ...attempt, usage: { ...usage, priced_usd: (forInput + output * price.output) / 1e6 } };
}

/** An attempt that was cut short may have two estimates for the same tokens, and a bound takes the higher. */
export function estimateOf({ priced_usd, estimated_cost_usd }: Usage): number | undefined {
  return priced_usd === undefined ? estimated_cost_usd : Math.max(priced_usd, estimated_cost_usd ?? 0);
}

/** In dollars for a million tokens. It is high, so that a bound errs by stopping early. */
const ASSUMED_PRICE: Price = { input: 10, cached_input: 1, output: 50 };

/** What a bound counts for tokens that have neither a cost nor an estimate. */
function assumedCostOf(usage: Usage): number {
  return withPrice({ usage }, ASSUMED_PRICE).usage.priced_usd ?? 0;
}

/** What a bound on cost counts: all that was reported, and the `estimated` part for tokens that had no cost. */
export function countedCost(jobs: Iterable<Pick<Job, "attempts">>): { spent: number; estimated: number } {
  const usages: Usage[] = [...jobs].flatMap((job) => job.attempts).map(({ usage }) => usage ?? {});
  const estimated = usages.reduce((sum, usage) => sum + (estimateOf(usage) ?? assumedCostOf(usage)), 0);
  return { spent: usages.reduce((sum, usage) => sum + (usage.cost_usd ?? 0), estimated), estimated };
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

/** Sums of cents are not exact: 0.7 + 0.1 is less than 0.8. */
export function hasReached(cost: number, bound: number): boolean {
  return cost >= bound * (1 - 1e-9);
}

/** What one turn used, where the runtime reports the figures in `running` as totals for the whole session. */
export function usageOfTurn(reported: Usage, running: (keyof Counts)[], before: Usage | undefined): Usage {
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

/** `$0.04`, `at least $0.04`, `$0.04 (estimate)` or `cost unknown`; nothing if no agent was at work. */
export function describeCost({ cost_usd, estimated_usd, partial, unknown }: UsageTotal): string | undefined {
  if (cost_usd === undefined) return unknown && "cost unknown";

  const amount = partial?.includes("cost_usd") ? `at least ${dollars(cost_usd)}` : dollars(cost_usd);
  return estimated_usd === undefined ? amount : `${amount} (estimate)`;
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

  const ended = job.ended_at ?? (job.state === "running" ? undefined : (job.pauses?.at(-1)?.from ?? began));
  const end = ended === undefined ? Date.now() : Date.parse(ended);
  return { start: Math.min(Date.parse(began) + (job.waited_ms ?? 0), end), end };
}

type Span = { start: number; end: number };

/** When something ran for a job: not between a failed attempt and the next, and not in a pause. */
export function workSpans(job: JobRow): Span[] {
  const whole = workSpan(job);
  const { attempts, pauses = [] } = job;
  const starts = attempts.map(({ started_at }) => Date.parse(started_at));
  // A retry sets the job's start anew, so the attempts before that stand alone.
  const began = Date.parse(job.started_at ?? "");
  const first = starts.findIndex((start) => !(start < began));

  let spans = attempts.map(({ ended_at, failure }, index): Span => {
    const start = starts[index] ?? 0;
    const isCurrent = whole !== undefined && first !== -1 && index >= first;
    const ownEnd = ended_at === undefined ? undefined : Date.parse(ended_at);
    if (!isCurrent) return { start, end: ownEnd ?? start };

    const end = (failure && ownEnd) || (starts[index + 1] ?? Math.max(whole.end, ownEnd ?? 0));
    return { start: index === first ? Math.min(start, whole.start) : start, end };
  });
  if (whole && first === -1) spans.push(whole);

  for (const { from, to } of pauses) {
    const [pauseStart, pauseEnd] = [Date.parse(from), to ? Date.parse(to) : Number.POSITIVE_INFINITY];
    spans = spans
      .flatMap(({ start, end }) => [
        { start, end: Math.min(end, pauseStart) },
        { start: Math.max(start, pauseEnd), end },
      ])
      .filter(({ start, end }) => start < end);
  }
  return spans;
}

/** The time in which something ran for at least one job. */
export function timeAtWork(jobs: JobRow[]): number {
  const spans = jobs.flatMap(workSpans).sort((a, b) => a.start - b.start);

  let total = 0;
  let counted = 0;
  for (const span of spans) {
    const start = Math.max(span.start, counted);
    counted = Math.max(start, span.end);
    total += counted - start;
  }
  return total;
}
