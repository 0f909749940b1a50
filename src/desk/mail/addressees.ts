import * as v from "valibot";
import type { Store } from "../../store/store.ts";
import { quoteBareTemplates } from "../projects/bare-templates.ts";
import { projectFolder } from "../projects/project.ts";
import { OPERATOR, parseAddress } from "../seats/address.ts";
import { aliasResolver } from "../seats/aliases.ts";
import { listSeats, readSeat } from "../seats/seat.ts";

const GroupSchema = v.looseObject({ members: v.optional(v.array(v.string())), role: v.optional(v.string()) });
const GROUPS = {
  noun: "project",
  mend: quoteBareTemplates,
  schema: v.looseObject({ groups: v.optional(v.record(v.string(), GroupSchema)) }),
};

/** Refuses an address that has no seat. The operator needs none. */
export function roleOf(desk: Store, address: string): string {
  return address === OPERATOR ? "operator" : readSeat(desk, address).role;
}

/** The seats that addresses, aliases and groups stand for, each once. A group leaves out `sender`. */
export function expandAddresses(desk: Store, addresses: string[], sender?: string): string[] {
  const resolve = aliasResolver(desk);
  const expanded = addresses.map(resolve).flatMap((address) => {
    const members = groupMembers(desk, address)?.map(resolve);
    return members?.filter((member) => member !== sender) ?? [address];
  });

  const seats = [...new Set(expanded)];
  for (const address of seats) roleOf(desk, address);
  return seats;
}

function groupMembers(desk: Store, address: string): string[] | undefined {
  if (address === OPERATOR) return undefined;

  const { project } = parseAddress(address);
  const group = desk.find(GROUPS, `${projectFolder(project)}/project.yaml`)?.groups?.[address];
  if (!group) return undefined;
  if (group.members) return group.members;

  const holders = listSeats(desk, project).rows.filter((seat) => seat.role === group.role && !seat.retired);
  return holders.map((seat) => seat.address);
}
