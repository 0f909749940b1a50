import { requireName } from "../../base/names.ts";
import { Refusal, unlessRefused } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { readSettings, SETTINGS_FILE } from "../settings.ts";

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
      hint: "Write it as <seat>@<project>, such as main@shop. For the addresses, see deskmoot address-book.",
    });
  }
  return {
    local: requireName("seat", address.slice(0, at)),
    project: requireName("project", address.slice(at + 1)),
  };
}

/** The address that records hold: the given one, replaced through the Desk's aliases until none applies. */
export function resolveAddress(desk: Store, address: string): string {
  const resolved = aliasResolver(desk)(address);
  parseAddress(resolved);
  return resolved;
}

/**
 * For reading records, whose addresses may be older than an alias. Nothing if the Desk has no aliases. It never
 * refuses, so that a fault in the settings spoils no other record.
 */
export function presentAddresses(desk: Store): Resolve | undefined {
  const aliases = unlessRefused(() => readSettings(desk).aliases);
  if (!aliases || Object.keys(aliases).length === 0) return undefined;
  return (address) => unlessRefused(() => followAliases(aliases, address)) ?? address;
}

export function followAliases(aliases: Record<string, string>, address: string): string {
  const path = [address];
  for (let current = address; Object.hasOwn(aliases, current); ) {
    current = aliases[current] ?? current;
    if (path.includes(current)) {
      throw new Refusal("alias-cycle", `The aliases form a cycle: ${[...path, current].join(" → ")}.`, {
        hint: `Remove one of them from ${SETTINGS_FILE}.`,
      });
    }
    path.push(current);
  }
  return path.at(-1) ?? address;
}

export type Resolve = (address: string) => string;

/** Follows today's aliases, which stored addresses may be older than. */
export function aliasResolver(desk: Store): Resolve {
  const aliases = readSettings(desk).aliases ?? {};
  return (address) => followAliases(aliases, address);
}
