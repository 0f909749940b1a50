import { type Database, SCHEMA } from "./database.ts";
import { type Packed, rowId, unpack } from "./encoding.ts";
import type { Outcome } from "./queue.ts";

type Row = {
  id: string;
  state: "created" | "retry" | "active" | "completed" | "cancelled" | "failed";
  deliveries: number;
  output: Partial<Packed> | null;
};

// pg-boss reads one job at a time, payload and all.
const OUTCOMES = `
  SELECT id, state, output, retry_count + (started_on IS NOT NULL)::int AS deliveries
  FROM ${SCHEMA}.job WHERE id = ANY($1::uuid[])`;

export async function readOutcomes(database: Database, ids: string[]): Promise<Map<string, Outcome>> {
  const byRow = new Map(ids.map((id) => [rowId(id), id]));
  const { rows } = await database.query<Row>(OUTCOMES, [[...byRow.keys()]]);
  return new Map(rows.map((row) => [byRow.get(row.id) as string, outcomeOf(row)]));
}

function outcomeOf({ state, deliveries, output }: Row): Outcome {
  // An expired job has pg-boss's own note as its output.
  const said = output?.json === undefined ? undefined : unpack({ json: output.json });

  switch (state) {
    case "created":
    case "retry":
      return { state: "queued", deliveries };
    case "completed":
      return { state, deliveries, output: said };
    case "failed":
      return { state, deliveries, reason: String(said ?? "Its worker stopped answering.") };
    default:
      return { state, deliveries };
  }
}
