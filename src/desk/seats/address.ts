import { requireName } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";

/** The person who runs the Desk, whatever the Desk is called. */
export const OPERATOR = "operator@desk";

export function mainSeat(project: string): string {
  return `main@${project}`;
}

/** For a new name that goes into addresses, which are split at `@` and listed with commas. */
export function requireAddressPart(noun: "project" | "seat", name: string): void {
  if (!/[@,\s]/.test(requireName(noun, name))) return;
  throw new Refusal("bad-name", `The ${noun} name ${JSON.stringify(name)} holds an @, a comma or a space.`, {
    hint: "Use a short name of letters, digits, hyphens and underscores.",
  });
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
