import { requireName } from "../store/names.ts";
import { Refusal } from "../store/refusal.ts";

/** The person who runs the Desk, whatever the Desk is called. */
export const OPERATOR = "operator@desk";

export function mainSeat(project: string): string {
  return `main@${project}`;
}

/** Splits at the last `@`. Both parts are safe as folder names. */
export function parseAddress(address: string): { local: string; project: string } {
  const at = address.lastIndexOf("@");
  if (at <= 0 || at === address.length - 1) {
    throw new Refusal("bad-address", `${JSON.stringify(address)} is not the address of a seat.`, {
      hint: "Write it as <seat>@<project>, such as main@shop.",
    });
  }
  return {
    local: requireName("seat", address.slice(0, at)),
    project: requireName("project", address.slice(at + 1)),
  };
}
