const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];
const MOST_TICKS = 5;

/** Round times from 0, short of the axis's end so that the last label has room. */
export function ticksFor(length: number): number[] {
  const least = length / MOST_TICKS;
  const step = STEPS.find((candidate) => candidate >= least) ?? Math.ceil(least / DAY) * DAY;
  return Array.from({ length: Math.floor((length * 0.88) / step) + 1 }, (_, index) => index * step);
}
