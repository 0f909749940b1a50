import { setTimeout as sleep } from "node:timers/promises";
import type { Dice } from "./dice.ts";
import type { Blow, Fault } from "./faults/fault.ts";
import type { User } from "./user.ts";
import type { World } from "./world.ts";

// Both are in units of the user's pace, so that a busy machine gets as far between two faults as an idle one.
const LONGEST_CALM = 3;
const LONGEST_FAULT = 5;
const SEARCH_MS = 120_000;

/** Every kind once, so that even a short soak tries all, and then by weight until there are enough kills. */
export function planFaults(faults: Fault[], kills: number, dice: Dice): Fault[] {
  const firsts = dice.deal(faults);
  const plan = faults.map(() => firsts.next().value);

  const weighted = dice.deal(faults.flatMap((fault) => Array<Fault>(fault.weight).fill(fault)));
  while (plan.filter(({ isKill }) => isKill).length < kills) plan.push(weighted.next().value);
  return plan;
}

/** Strikes with each fault in turn, and ends once all that lasted are undone. */
export async function storm(world: World, user: User, plan: Fault[], dice: Dice): Promise<void> {
  const lasting: Promise<void>[] = [];
  for (const [index, fault] of plan.entries()) {
    await sleep(dice.below(LONGEST_CALM * user.paceMs));
    const { target, undo } = await strikeOnce(world, fault, dice.for(String(index)));
    world.tell(`FAULT ${fault.name}: ${target}`);

    const durationMs = dice.below(LONGEST_FAULT * user.paceMs);
    if (undo)
      lasting.push(
        sleep(durationMs)
          .then(undo)
          .then(() => world.tell(`UNDONE ${fault.name}`)),
      );
  }
  await Promise.all(lasting);
}

async function strikeOnce(world: World, fault: Fault, dice: Dice): Promise<Blow> {
  for (const giveUpAt = performance.now() + SEARCH_MS; performance.now() < giveUpAt; await sleep(5)) {
    const blow = await fault.strike(world, dice);
    if (blow) return blow;
  }
  throw new Error(`Nothing turned up to strike with: ${fault.name}.`);
}
