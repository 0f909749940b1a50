import { Refusal } from "../store/refusal.ts";
import type { Store } from "../store/store.ts";
import { parseAddress } from "./address.ts";
import { readSettings, SETTINGS_FILE } from "./settings.ts";

/** The address that records hold: the given one, replaced through the Desk's aliases until none applies. */
export function resolveAddress(desk: Store, address: string): string {
  const resolved = followAliases(readSettings(desk).aliases ?? {}, address);
  parseAddress(resolved);
  return resolved;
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
