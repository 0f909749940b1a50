import { basename } from "node:path";
import * as v from "valibot";
import type { RecordKind, Store } from "../store/store.ts";

export const PORTFOLIO_FILE = "models.yaml";

/** For hints: the least that the file must say to make any program an agent. */
export const OWN_PROGRAM_EXAMPLE = "models: [{ id: mine, runtime: command, executable: /path/to/program }]";

const PRICE_ADVICE = "must be the dollars for a million tokens, such as 1.25";
const RateSchema = v.pipe(v.number(PRICE_ADVICE), v.finite(PRICE_ADVICE), v.minValue(0, PRICE_ADVICE));

const RATES = { input: RateSchema, output: RateSchema, cached_input: v.optional(RateSchema) };

/** A misspelt `cached_input` would quietly make the estimate several times too high. */
const PriceSchema = v.pipe(
  v.looseObject(RATES),
  v.check(
    (price) => Object.keys(price).every((name) => Object.hasOwn(RATES, name)),
    "must have no fields but input, cached_input and output",
  ),
);

/** In dollars for a million tokens. */
export type Price = v.InferOutput<typeof PriceSchema>;

const EntrySchema = v.looseObject({
  id: v.pipe(v.string(), v.nonEmpty("must not be empty")),
  runtime: v.optional(v.pipe(v.string(), v.toLowerCase())),
  executable: v.pipe(v.string(), v.nonEmpty("must not be empty")),
  args: v.optional(v.array(v.string())),
  env: v.optional(
    v.array(
      v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, without its value")),
    ),
  ),
  description: v.optional(v.string()),
  enabled: v.optional(v.boolean()),
  price: v.optional(PriceSchema),
});

export type PortfolioEntry = v.InferOutput<typeof EntrySchema>;

const FieldsSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/models/v1")),
  models: v.pipe(
    v.array(EntrySchema),
    v.nonEmpty("must list at least one agent"),
    v.checkItems(
      (entry, index, entries) => entries.findIndex(({ id }) => id === entry.id) === index,
      ({ input }) => `must have an id of its own, but ${input.id} is taken`,
    ),
  ),
  model_migrations: v.optional(
    v.record(
      v.string(),
      v.pipe(v.record(v.string(), v.string()), v.minEntries(1, "must map at least one model")),
    ),
  ),
});

const PortfolioSchema = v.pipe(
  FieldsSchema,
  v.rawCheck(({ dataset, addIssue }) => {
    if (!dataset.typed) return;

    const { models, model_migrations = {} } = dataset.value;
    for (const [profile, mapping] of Object.entries(model_migrations)) {
      for (const [source, id] of Object.entries(mapping)) {
        const message = migrationFault(models, source, id);
        if (message)
          addIssue({ message, input: id, path: [step("model_migrations"), step(profile), step(source)] });
      }
    }
  }),
);

function step(key: string): v.UnknownPathItem {
  return { type: "unknown", origin: "value", input: undefined, key, value: undefined };
}

function migrationFault(models: PortfolioEntry[], source: string, id: string): string | undefined {
  if (!/^[^\s/]+\/\S+$/.test(source)) return "must be named as <provider>/<model>";

  const target = models.find((entry) => entry.id === id);
  if (!target) return `must name an entry of models, but there is no ${id}`;
  if (target.enabled === false) return `must name an enabled entry, but ${id} is switched off`;

  const { runtime, executable, args = [] } = target;
  if ((runtime ?? basename(executable).toLowerCase()) !== "pi")
    return `must name an entry that runs Pi, but ${id} does not`;
  if (namesOne(args, "--provider") && namesOne(args, "--model")) return undefined;
  return `must name an entry with exactly one --provider and one --model in its args, unlike ${id}`;
}

/** What the args of an entry that runs Pi choose. */
export function piModelIn(args: string[] = []): { provider?: string; model?: string } {
  const given = (option: string) => args.find((_, index) => args[index - 1] === option);
  return { provider: given("--provider"), model: given("--model") };
}

/** Whether the option comes once, with a value that is no pattern. */
function namesOne(args: string[], option: string): boolean {
  const values = args.flatMap((arg, index) => (arg === option ? [args[index + 1] ?? ""] : []));
  return values.length === 1 && values.every((value) => /^(?!-)[^\s*?]+$/.test(value));
}

/** The agents that a Desk may use, strongest first. */
export type Portfolio = v.InferOutput<typeof PortfolioSchema>;

const PORTFOLIO: RecordKind<Portfolio> = { noun: "portfolio", schema: PortfolioSchema, holdsSettings: true };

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
