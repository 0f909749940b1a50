import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { listConflicts } from "../sync/conflict.ts";
import type { Concern } from "./attention.ts";

/** Those that nobody has dismissed. */
export function readConflictConcerns(desk: Store, project?: string): Listing<Concern> {
  const { rows, faults } = listConflicts(desk);
  const folder = project === undefined ? "" : `work/${project}/`;
  const open = rows.filter(({ file, dismissed_at }) => !dismissed_at && file.startsWith(folder));

  const concerns = open.map(({ id, file, reason }): Concern => {
    const next = `deskmoot conflict show ${id}`;
    return { kind: "conflict", subject: file, title: null, run: null, reason, next };
  });
  return { rows: concerns, faults };
}
