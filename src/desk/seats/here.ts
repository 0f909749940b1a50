import { isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { machineId } from "../../store/machine.ts";
import type { Store } from "../../store/store.ts";
import { setLocalPaths } from "../projects/local-paths.ts";
import { pathMaps } from "../projects/project.ts";
import type { Seat } from "./schema.ts";

/**
 * Shows seats as this machine has them: with its paths, and without a pane that was bound on another, where
 * the same id names somebody else's terminal.
 */
export function seatsHere(desk: Store): (recorded: Seat) => Seat {
  const maps = pathMaps(desk);
  let ours: string | undefined;

  return (recorded) => {
    const map = maps.get(recorded.project);
    const seat =
      map && !isRelative(recorded) ? { ...recorded, worktree: map.here(recorded.worktree) } : recorded;
    if (seat.runtime?.machine === undefined) return seat;

    ours ??= machineId(desk);
    const { machine, ...runtime } = seat.runtime;
    return { ...seat, runtime: machine === ours ? runtime : undefined };
  };
}

/** The record for a seat of this machine. What has not changed since `recorded` stays as it is there. */
export function seatToRecord(desk: Store, seat: Seat, recorded?: Seat): Seat {
  const before = recorded && seatsHere(desk)(recorded);
  const worktree =
    recorded && seat.worktree === before?.worktree ? recorded.worktree : pathToRecord(desk, seat);
  const runtime = isDeepStrictEqual(seat.runtime, before?.runtime)
    ? recorded?.runtime
    : seat.runtime && { ...seat.runtime, machine: machineId(desk) };
  return { ...seat, worktree, runtime };
}

function pathToRecord(desk: Store, seat: Seat): string {
  const map = pathMaps(desk).get(seat.project);
  if (!map || isRelative(seat)) return seat.worktree;

  const recorded = map.recorded(seat.worktree);
  if (map.here(recorded) !== seat.worktree) {
    setLocalPaths(desk, seat.project, { ...map.local, worktrees: { [recorded]: seat.worktree } });
  }
  return recorded;
}

/** To the repository, so it is right everywhere. */
function isRelative({ worktree }: Seat): boolean {
  return !isAbsolute(worktree) && !worktree.startsWith("{repository}");
}
