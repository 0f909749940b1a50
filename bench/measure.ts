import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const MOST_MEGABYTES = 150;

export interface Row {
  name: string;
  /** The two medians that `result` compares. */
  measured: string;
  result: string;
  /** Both are absent from a figure that is only shown. */
  target?: string;
  met?: boolean;
}

export interface Cost {
  ms: number;
  /** The peak resident memory of the largest of its processes, in units of 1,000,000 bytes. */
  megabytes: number;
}

/** Does the work once, and gives what it cost. `round` counts from 0, for work that cannot be repeated. */
type Trial = (round: number) => number | Promise<number>;

/** The wall time of a program that must succeed, in milliseconds. `stdout` is a descriptor for its output. */
export function timeProgram(
  [program = "", ...args]: string[],
  options: { cwd: string; env: object; stdout?: number },
): number {
  const startedAt = performance.now();
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd: options.cwd,
    env: { ...options.env },
    stdio: ["pipe", options.stdout ?? "pipe", "pipe"],
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  const elapsed = performance.now() - startedAt;

  if (status === 0) return elapsed;
  throw error ?? new Error(`${args.join(" ")} exited with ${status}.\n${stdout ?? ""}${stderr}`);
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

export function median(values: number[]): number {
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

export function memoryRow(name: string, measured: string, megabytes: number): Row {
  const result = `${megabytes.toFixed(0)} MB`;
  return { name, measured, result, target: `≤ ${MOST_MEGABYTES} MB`, met: megabytes <= MOST_MEGABYTES };
}

/** Of a process that still runs: the peak on Linux. macOS tells only the present size. */
export function megabytesOf(pid: number): number {
  const kibibytes =
    process.platform === "linux"
      ? /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]
      : execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" });
  return toMegabytes(Number(kibibytes));
}

export function toMegabytes(kibibytes: number): number {
  return (kibibytes * 1024) / 1e6;
}
