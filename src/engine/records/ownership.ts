import { Refusal } from "../../base/refusal.ts";
import { machineId } from "../../store/machine.ts";
import type { Store } from "../../store/store.ts";
import type { Run } from "./run.ts";

type Owned = Pick<Run, "id" | "machine">;

/** Its processes, worktrees and sessions are on another machine. */
export function isForeign(desk: Store, run: Owned): boolean {
  return run.machine !== machineId(desk);
}

/** `command` is the one that takes `--take-over`. */
export function belongsElsewhere({ id, machine }: Owned, command = `resume ${id}`): Refusal {
  return new Refusal("elsewhere", `Run ${id} belongs to another machine (${machine}).`, {
    hint: `Do this there, and sync. If that machine is gone for good: deskmoot ${command} --take-over`,
  });
}

export function requireOwn(desk: Store, run: Owned): void {
  if (isForeign(desk, run)) throw belongsElsewhere(run);
}
