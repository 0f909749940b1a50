import { existsSync, readFileSync, realpathSync } from "node:fs";
import { hostname } from "node:os";
import { digest } from "./names.ts";
import { Refusal } from "./refusal.ts";
import type { Store } from "./store.ts";
import { writeWhole } from "./write.ts";

/**
 * Names this copy of the Desk. It is kept on file because laptops change host name with the network, and
 * first derived so that deleting `.deskmoot/` does not orphan this machine's runs.
 */
export function machineId(store: Store): string {
  const file = store.local("machine");
  const kept = existsSync(file) ? readFileSync(file, "utf8").trim() : "";
  if (kept !== "") return kept;

  const deskExists = existsSync(store.root);
  const derived = digest(`${hostname()}\n${deskExists ? realpathSync(store.root) : store.root}`, 8);
  try {
    if (deskExists) writeWhole(file, `${derived}\n`);
  } catch (error) {
    // A read-only Desk derives the same id each time.
    if (!(error instanceof Refusal)) throw error;
  }
  return derived;
}
