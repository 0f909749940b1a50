import type { Refusal } from "../../base/refusal.ts";
import type { Listing, RecordKind, Store } from "../../store/store.ts";
import { noSuch } from "../missing.ts";
import { projectFolder, projectFolders } from "../projects/project.ts";
import { parseAddress } from "./address.ts";
import { seatsHere, seatToRecord } from "./here.ts";
import { type Seat, SeatSchema } from "./schema.ts";

export type { TmuxServer } from "./schema.ts";
export { type Seat, SeatSchema };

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
