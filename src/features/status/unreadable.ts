import { Refusal } from "../../base/refusal.ts";
import { isDesk } from "../../desk/locate.ts";
import { findPortfolio, PORTFOLIO_FILE } from "../../desk/portfolio.ts";
import { readSettings, SETTINGS_FILE } from "../../desk/settings.ts";
import type { Listing } from "../../store/listing.ts";
import { BrokenRecord } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import type { Concern } from "./attention.ts";

export type Fault = Listing<unknown>["faults"][number];

/** The record, or nothing and one more of `faults`, so that a view can go on without it. */
export function readOrNoteFault<T>(faults: Fault[], file: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof BrokenRecord) faults.push({ file, line: error.line, message: error.reason });
    else if (error instanceof Refusal) faults.push({ file, message: error.message });
    else throw error;
    return undefined;
  }
}

/** What is wrong with a record that no listing reads, if anything. */
export function faultsOf(file: string, read: () => unknown): Fault[] {
  const faults: Fault[] = [];
  readOrNoteFault(faults, file, read);
  return faults;
}

export function configurationFaults(desk: Store): Fault[] {
  if (!isDesk(desk.root)) return [];
  return [
    ...faultsOf(SETTINGS_FILE, () => readSettings(desk)),
    ...faultsOf(PORTFOLIO_FILE, () => findPortfolio(desk)),
  ];
}

/** `path:line`, as editors take it. */
export function faultPlace(desk: Store, { file, line }: Fault): string {
  return line ? `${desk.path(file)}:${line}` : desk.path(file);
}

export function unreadableConcern(desk: Store, fault: Fault): Concern {
  const subject = faultPlace(desk, fault);
  return {
    kind: "unreadable",
    subject,
    title: null,
    run: null,
    reason: fault.message,
    next: "deskmoot doctor",
  };
}
