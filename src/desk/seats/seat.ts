import { isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import type { Listing } from "../../store/listing.ts";
import { machineId } from "../../store/machine.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { noSuch } from "../missing.ts";
import { setLocalPaths } from "../projects/local-paths.ts";
import { pathMaps, projectFolder, projectFolders } from "../projects/project.ts";
import { parseAddress } from "./address.ts";

const PaneSchema = v.union([v.string(), v.looseObject({ session: v.string(), pane: v.string() })]);

/** A restarted server uses the same pane ids again, so `started` (its pid and start time) tells them apart. */
const TmuxServerSchema = v.looseObject({ socket: v.string(), started: v.optional(v.string()) });

export type TmuxServer = v.InferOutput<typeof TmuxServerSchema>;

const RuntimeSchema = v.looseObject({
  application: v.string(),
  addresses: v.record(v.string(), PaneSchema),
  /** Where the panes are. Only the file says it: readers get the runtime of this machine, or none. */
  machine: v.optional(v.string()),
  tmux_server: v.optional(TmuxServerSchema),
  attached_at: v.optional(v.string()),
  model: v.optional(v.string()),
  wake: v.optional(v.picklist(["host", "native"])),
  /** Present if `model` was not a person's choice. */
  chosen_by: v.optional(v.literal("jev")),
  pi_session: v.optional(v.string()),
  pi_session_path: v.optional(v.string()),
  launch_receipt: v.optional(v.string()),
});

export const SeatSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/seat/v2")),
  address: v.string(),
  role: v.string(),
  project: v.string(),
  worktree: v.string(),
  branch: v.string(),
  agent: v.optional(v.string()),
  purpose: v.optional(v.string()),
  /** The task that it was made to review. Its worktree is that of the task's driver. */
  reviews: v.optional(v.string()),
  runtime: v.optional(RuntimeSchema),
  retired: v.optional(v.looseObject({ task: v.string(), completed_at: v.string(), summary: v.string() })),
});

export type Seat = v.InferOutput<typeof SeatSchema>;

const SEAT: RecordKind<Seat> = {
  noun: "seat",
  schema: SeatSchema,
  ownName: { field: "address", of: seatAt },
};

/** The address of the seat whose record is in this file. */
export function seatAt(file: string): string {
  return file.replace(/^work\/(.+)\/seats\/(.+)\/seat\.yaml$/, "$2@$1");
}

export function seatFolder(address: string): string {
  const { local, project } = parseAddress(address);
  return `${projectFolder(project)}/seats/${local}`;
}

function seatFile(address: string): string {
  return `${seatFolder(address)}/seat.yaml`;
}

export function findSeat(desk: Store, address: string): Seat | undefined {
  const recorded = desk.find(SEAT, seatFile(address));
  return recorded && seatsHere(desk)(recorded);
}

export function readSeat(desk: Store, address: string): Seat {
  const seat = findSeat(desk, address);
  if (!seat) throw noSuchSeat(desk, address);
  return seat;
}

export function createSeat(desk: Store, seat: Seat): boolean {
  return desk.create(SEAT, seatFile(seat.address), {
    ...seatToRecord(desk, seat),
    schema: "atdd-workflow/seat/v2",
  });
}

export function updateSeat(desk: Store, address: string, change: (seat: Seat) => Seat): Seat {
  const updated = desk.update(SEAT, seatFile(address), (recorded) => {
    if (!recorded) throw noSuchSeat(desk, address);

    const seat = seatsHere(desk)(recorded);
    const changed = change(seat);
    return changed === seat ? recorded : seatToRecord(desk, changed, recorded);
  });
  return seatsHere(desk)(updated);
}

export function listSeats(desk: Store, project?: string): Listing<Seat> {
  const files = projectFolders(desk, project).flatMap((folder) =>
    desk.names(`${folder}/seats`).map((local) => `${folder}/seats/${local}/seat.yaml`),
  );
  const index = project === undefined ? "seats" : `seats/${project}`;
  const { rows, faults } = desk.list(SEAT, index, files, (seat) => seat);
  return { rows: rows.map(seatsHere(desk)), faults };
}

function noSuchSeat(desk: Store, address: string): Refusal {
  const known = listSeats(desk).rows.map((seat) => seat.address);
  return noSuch("seat", address, known, "deskmoot seat list");
}

export function requireActiveSeat(desk: Store, address: string): Seat {
  const seat = readSeat(desk, address);
  if (!seat.retired) return seat;
  throw new Refusal("retired", `${address} is retired, so it takes no further task.`, {
    hint: `Choose another seat: deskmoot seat list ${seat.project}`,
  });
}

export function requireAssignable(desk: Store, project: string, address: string): void {
  const seat = requireActiveSeat(desk, address);
  if (seat.project === project) return;
  throw new Refusal("other-project", `${address} is a seat of ${seat.project}, not of ${project}.`, {
    hint: `Choose one of: deskmoot seat list ${project}`,
  });
}

/**
 * Shows seats as this machine has them: with its paths, and without a pane that was bound on another, where
 * the same id names somebody else's terminal.
 */
function seatsHere(desk: Store): (recorded: Seat) => Seat {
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
function seatToRecord(desk: Store, seat: Seat, recorded?: Seat): Seat {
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
