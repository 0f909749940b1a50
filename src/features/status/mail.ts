import { unlessRefused } from "../../base/refusal.ts";
import { shellWord } from "../../base/shell-word.ts";
import { type OwedResult, owedResults } from "../../desk/mail/owed.ts";
import { SETTINGS_FILE } from "../../desk/settings.ts";
import { WORKING } from "../../process/pane-host.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { findWait, notifiedSeats, type UnannouncedMail } from "../live-seats/notices.ts";
import { type Concern, type Fault, readOrNoteFault } from "./attention.ts";

/** One recipient's unpaid result. */
export type Debt = Omit<OwedResult, "owedBy"> & { owed_by: string };

export function readDebts(desk: Store): Listing<Debt> {
  // Who owes what depends on the aliases, and a view must go on when they are broken.
  const faults: Fault[] = [];
  const owed = readOrNoteFault(faults, SETTINGS_FILE, () => owedResults(desk)) ?? { rows: [], faults };

  const rows = owed.rows.flatMap(({ owedBy, ...request }) =>
    owedBy.map((owed_by) => ({ ...request, owed_by })),
  );
  return { rows, faults: owed.faults };
}

export function resultCommand({ thread, message, owed_by }: Debt): string {
  return `deskmoot result ${shellWord(thread)} ${shellWord(message)} --from ${shellWord(owed_by)} --body '<result>'`;
}

export function debtConcern(debt: Debt): Concern {
  return {
    kind: "owed",
    subject: debt.message,
    title: debt.subject,
    run: null,
    reason: `${debt.owed_by} owes it to ${debt.from}.`,
    next: resultCommand(debt),
  };
}

export function waitText({ messages, reason, retrying }: UnannouncedMail): string {
  const count = messages === 1 ? "1 message waits" : `${messages} messages wait`;
  return `${count} unannounced. ${reason}${retrying ? " The notice is being tried again." : ""}`;
}

/** It asks no host, so a hung one does not hold up `status`. */
export function mailWaitConcerns(desk: Store, isWanted = (_address: string) => true): Concern[] {
  return notifiedSeats(desk)
    .filter(isWanted)
    .flatMap((address) => {
      const wait = readableWait(desk, address);
      // An agent at work needs no person: it hears of the mail when its turn ends.
      if (!wait || (wait.retrying && wait.reason === WORKING)) return [];

      const next = `deskmoot notify ${address}${wait.bounded ? " --again" : ""}`;
      return { kind: "mail-waiting", subject: address, title: null, run: null, reason: waitText(wait), next };
    });
}

/** One seat's broken record or queue spoils only its own row. */
export function readableWait(desk: Store, address: string): UnannouncedMail | undefined {
  return unlessRefused(() => findWait(desk, address));
}
