import * as v from "valibot";
import type { RecordKind, Store } from "../store/store.ts";

export const PORTFOLIO_FILE = "models.yaml";

const EntrySchema = v.looseObject({
  id: v.pipe(v.string(), v.nonEmpty("must not be empty")),
  runtime: v.optional(v.pipe(v.string(), v.toLowerCase())),
  executable: v.pipe(v.string(), v.nonEmpty("must not be empty")),
  args: v.optional(v.array(v.string())),
  description: v.optional(v.string()),
  enabled: v.optional(v.boolean()),
});

export type PortfolioEntry = v.InferOutput<typeof EntrySchema>;

const PortfolioSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/models/v1")),
  models: v.pipe(
    v.array(EntrySchema),
    v.nonEmpty("must list at least one agent"),
    v.checkItems(
      (entry, index, entries) => entries.findIndex(({ id }) => id === entry.id) === index,
      ({ input }) => `must have an id of its own, but ${input.id} is taken`,
    ),
  ),
  model_migrations: v.optional(v.record(v.string(), v.record(v.string(), v.string()))),
});

/** The agents that a Desk may use, strongest first. */
export type Portfolio = v.InferOutput<typeof PortfolioSchema>;

const PORTFOLIO: RecordKind<Portfolio> = { noun: "portfolio", schema: PortfolioSchema };

export function findPortfolio(desk: Store): Portfolio | undefined {
  return desk.find(PORTFOLIO, PORTFOLIO_FILE);
}

/** Appends the entries whose ids are new, and leaves the others as their writer has them. */
export function addToPortfolio(desk: Store, entries: PortfolioEntry[]): void {
  if (entries.length === 0) return;

  desk.update(PORTFOLIO, PORTFOLIO_FILE, (current): Portfolio => {
    if (!current) return { schema: "atdd-workflow/models/v1", models: entries };

    const added = entries.filter((entry) => !current.models.some(({ id }) => id === entry.id));
    return { ...current, models: [...current.models, ...added] };
  });
}
