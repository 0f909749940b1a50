import type { Fault } from "./fault.ts";

const MINUTE_MS = 60_000;
const LEAPS_MS = [MINUTE_MS / 4, 60 * MINUTE_MS, 3 * 24 * 60 * MINUTE_MS];

function jump(name: string, direction: number): Fault {
  return {
    name: `clock jumps ${name}`,
    weight: 1,
    strike(world, dice) {
      const leapMs = direction * dice.pick(LEAPS_MS);
      world.moveClock(leapMs);
      return { target: `${leapMs / 1000} s` };
    },
  };
}

export const CLOCK_FAULTS = [jump("forward", 1), jump("back", -1)];
