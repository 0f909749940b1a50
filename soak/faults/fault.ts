import type { Dice } from "../dice.ts";
import type { World } from "../world.ts";

export interface Fault {
  name: string;
  isKill?: boolean;
  needsMounts?: boolean;
  /** How often it comes, against the others. */
  weight: number;
  /** Gives nothing if it found no target just now. A fault that lasts gives its undoing. */
  strike(world: World, dice: Dice): Promise<Blow | undefined> | Blow | undefined;
}

export interface Blow {
  target: string;
  undo?(): void;
}
