import { setTimeout as sleep } from "node:timers/promises";
import type { Dice } from "./dice.ts";
import { agentErrands, deskErrands, type Errand } from "./errands.ts";
import type { Fault } from "./faults/fault.ts";
import { heal } from "./heal.ts";
import { type Evidence, gatherEvidence, noteDoneJobs } from "./promises/evidence.ts";
import { brokenPromises } from "./promises/promises.ts";
import { storm } from "./storm.ts";
import { User } from "./user.ts";
import { furnish, openWorld, type World } from "./world.ts";

const RUNS_AT_ONCE = 3;

export interface Round {
  evidence: Evidence;
  broken: string[];
  /** Stays only if a promise was broken. */
  folder: string;
}

/** A new world is put to work, struck with the faults, healed and examined. */
export async function playRound(built: string, plan: Fault[], dice: Dice): Promise<Round> {
  const world = openWorld(built);
  let keep = true;
  try {
    const user = new User(world);
    const seenDone = await workUnderFaults(world, user, plan, dice);
    await heal(world, user);

    const evidence = await gatherEvidence(world, user, seenDone);
    const broken = brokenPromises(evidence);
    keep = broken.length > 0;
    return { evidence, broken, folder: world.folder };
  } finally {
    await world.close({ keep });
  }
}

async function workUnderFaults(world: World, user: User, plan: Fault[], dice: Dice) {
  const thread = await furnish(world, dice.pick(["merge", "squash"]));
  const seenDone: Evidence["seenDone"] = {};
  let isOver = false;
  let count = 0;

  const errandsOf = (actor: string, errands: Errand[]) => {
    const deck = dice.for(actor).deal(errands);
    return () => deck.next().value(user, `e${++count}x`);
  };
  const startRun = errandsOf("runs", agentErrands(world));
  const write = errandsOf("desk", deskErrands(thread));

  async function keepRunsGoing(choices: Dice): Promise<void> {
    while (!isOver) {
      const concerns = await user.concerns();
      if (concerns) await (concerns.length > 0 ? user.attend(choices.pick(concerns)) : startRun());
      noteDoneJobs(world, seenDone);
    }
  }
  async function keepWriting(): Promise<void> {
    for (; !isOver; await sleep(user.paceMs)) await write();
  }

  const lanes = Array.from({ length: RUNS_AT_ONCE }, (_, lane) => keepRunsGoing(dice.for(`lane ${lane}`)));
  const faults = storm(world, user, plan, dice.for("storm")).finally(() => {
    isOver = true;
  });
  await Promise.all([...lanes, keepWriting(), faults]);
  return seenDone;
}
