import { spawnSync } from "node:child_process";

export interface Row {
  name: string;
  /** The two medians that `result` compares. */
  measured: string;
  result: string;
  target: string;
  met: boolean;
}

/** Does the work once, and gives what it cost. `round` counts from 0, for work that cannot be repeated. */
type Trial = (round: number) => number | Promise<number>;

/** The wall time of a program that must succeed, in milliseconds. */
export function timeProgram(
  [program = "", ...args]: string[],
  options: { cwd: string; env: object },
): number {
  const startedAt = performance.now();
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd: options.cwd,
    env: { ...options.env },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const elapsed = performance.now() - startedAt;

  if (status !== 0) throw error ?? new Error(`${args.join(" ")} exited with ${status}.\n${stdout}${stderr}`);
  return elapsed;
}

/** The trials take turns, so that a change in the machine's load falls on all. One warm-up round is dropped. */
export async function medians<Name extends string>(
  rounds: number,
  trials: Record<Name, Trial>,
): Promise<Record<Name, number>> {
  const series = Object.entries<Trial>(trials).map(([name, trial]) => ({
    name,
    trial,
    costs: [] as number[],
  }));
  for (let round = 0; round <= rounds; round++) {
    for (const { trial, costs } of round % 2 === 0 ? series : series.toReversed())
      costs.push(await trial(round));
  }

  const entries = series.map(({ name, costs }) => [name, median(costs.slice(1))]);
  return Object.fromEntries(entries);
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

export function ratioRow(name: string, cost: number, baseline: number, most: number, unit = "ms"): Row {
  return {
    name,
    measured: `${cost.toFixed(1)} / ${baseline.toFixed(1)} ${unit}`,
    result: `${(cost / baseline).toFixed(2)} ×`,
    target: `≤ ${most} ×`,
    met: cost / baseline <= most,
  };
}

export function overheadRow(name: string, cost: number, baseline: number, mostMs: number): Row {
  return {
    name,
    measured: `${cost.toFixed(0)} − ${baseline.toFixed(0)} ms`,
    result: `${(cost - baseline).toFixed(0)} ms`,
    target: `≤ ${mostMs} ms`,
    met: cost - baseline <= mostMs,
  };
}
