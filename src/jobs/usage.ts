import type { Job, Usage } from "./job-schema.ts";

const FIGURES = ["input_tokens", "output_tokens", "cost_usd"] as const;
type Figure = (typeof FIGURES)[number];

/** A figure that nobody reported is absent. `partial` names those that only some agents reported. */
export type UsageTotal = Partial<Record<Figure, number>> & { partial?: Figure[] };

export function totalUsage(jobs: Iterable<Pick<Job, "attempts">>): UsageTotal {
  const attempts = [...jobs].flatMap((job) => job.attempts).filter((attempt) => attempt.agent !== undefined);
  const total: UsageTotal = {};

  for (const figure of FIGURES) {
    const reported = attempts.flatMap((attempt) => attempt.usage?.[figure] ?? []);
    if (reported.length === 0) continue;

    total[figure] = reported.reduce((sum, amount) => sum + amount, 0);
    const answeredWithout = attempts.some(
      (attempt) => !attempt.failure && attempt.usage?.[figure] === undefined,
    );
    if (answeredWithout) total.partial = [...(total.partial ?? []), figure];
  }
  return total;
}

/** What one turn used, where the runtime reports the figures in `running` as totals for the whole session. */
export function usageOfTurn(reported: Usage, running: Figure[], before: Usage | undefined): Usage {
  const usage = { ...reported };
  for (const figure of running) {
    const now = reported[figure];
    const earlier = before?.[figure] ?? 0;
    if (now !== undefined && now >= earlier) usage[figure] = now - earlier;
  }
  return usage;
}
