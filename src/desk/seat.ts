import * as v from "valibot";
import type { Refusal } from "../store/refusal.ts";
import type { Listing, RecordKind, Store } from "../store/store.ts";
import { parseAddress } from "./address.ts";
import { noSuch } from "./missing.ts";
import { projectFolder, projectFolders } from "./project.ts";
import { seatsHere, seatToRecord } from "./seat-here.ts";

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
