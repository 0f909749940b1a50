import { shellWord } from "../../base/shell-word.ts";
import { type OwedResult, owedResults } from "../../desk/mail/owed.ts";
import { SETTINGS_FILE } from "../../desk/settings.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import type { Concern } from "./attention.ts";
import { type Fault, spared } from "./unreadable.ts";

/** One recipient's unpaid result. */
export type Debt = Omit<OwedResult, "owedBy"> & { owed_by: string };

export function readDebts(desk: Store): Listing<Debt> {
  // Who owes what depends on the aliases, and a view must go on when they are broken.
  const faults: Fault[] = [];
  const owed = spared(faults, SETTINGS_FILE, () => owedResults(desk)) ?? { rows: [], faults };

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
