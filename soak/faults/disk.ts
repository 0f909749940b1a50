import { existsSync, mkdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../src/base/refusal.ts";
import { appendEntry } from "../ledger.ts";
import { mount } from "../namespace.ts";
import type { World } from "../world.ts";
import type { Blow, Fault } from "./fault.ts";

const MOST_SPARE_BLOCKS = 4;

/** An agent that answers while nothing can be written has no way to be heard. */
function costingAnswers(world: World, target: string, undo: () => void): Blow {
  appendEntry(world.ledger, { event: "blocked" });
  return {
    target,
    undo() {
      undo();
      appendEntry(world.ledger, { event: "freed" });
    },
  };
}

const fullDisk: Fault = {
  name: "full disk",
  needsMounts: true,
  weight: 1,
  strike(world, dice) {
    const ballast = join(world.disk, "ballast");
    if (existsSync(ballast)) return undefined;

    // With a little room left, it is not always the first write of a series that fails.
    const spare = dice.below(MOST_SPARE_BLOCKS);
    const { bavail, bsize } = statfsSync(world.disk);
    try {
      writeFileSync(ballast, Buffer.alloc((bavail - spare) * bsize));
    } catch (error) {
      if (systemCode(error) !== "ENOSPC") throw error;
    }
    return costingAnswers(world, `${spare} blocks left`, () => rmSync(ballast));
  },
};

const readOnlyDesk: Fault = {
  name: "read-only Desk",
  needsMounts: true,
  weight: 1,
  strike(world) {
    // A mount with files open for writing cannot be made read-only, so a read-only view is laid over it.
    const view = join(world.disk, "view");
    if (existsSync(view)) return undefined;
    mkdirSync(view);
    mount("--bind", "-o", "ro", world.desk, view);
    mount("--move", view, world.desk);

    return costingAnswers(world, world.desk, () => {
      mount("-o", "remount,bind,rw", world.desk);
      rmSync(view, { recursive: true });
    });
  },
};

export const DISK_FAULTS = [fullDisk, readOnlyDesk];
