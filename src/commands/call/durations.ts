import { UsageError } from "../../base/refusal.ts";

const SHORTEST_INTERVAL_MS = 100;
const LONGEST_INTERVAL_MS = 24 * 60 * 60 * 1000;

export function requireInterval(milliseconds: number): void {
  if (milliseconds >= SHORTEST_INTERVAL_MS && milliseconds <= LONGEST_INTERVAL_MS) return;
  throw new UsageError("--interval must be between 100ms and 24h.");
}
