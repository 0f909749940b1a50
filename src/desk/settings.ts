import * as v from "valibot";
import { Refusal } from "../base/refusal.ts";
import { DurationSchema } from "../base/time.ts";
import type { RecordKind, Store } from "../store/store.ts";
import { SandboxSchema } from "./sandbox-settings.ts";

export const SETTINGS_FILE = "desk.yaml";
/** What the oldest Desks have in place of `desk.yaml`. */
export const OLD_SETTINGS_FILE = "coordination.yaml";

export const CountSchema = v.pipe(v.number(), v.integer("must be whole"), v.minValue(1, "must be 1 or more"));

export const DollarsSchema = v.pipe(
  v.number("must be a number of dollars, such as 5 or 0.50"),
  v.finite("must be a number of dollars, such as 5 or 0.50"),
  v.gtValue(0, "must be above zero"),
);

/** What a delegation tree may use. Without `tokens` or `cost`, there is no such bound. */
export const BoundsSchema = v.object({
  depth: CountSchema,
  jobs: CountSchema,
  time: DurationSchema,
  width: CountSchema,
  tokens: v.optional(CountSchema),
  cost: v.optional(DollarsSchema),
  /** How long a pause waits for a person before the tree is finalized. */
  escalation_ttl: DurationSchema,
});

/** A misspelt bound would silently not hold, so it is refused. */
const BoundSettingsSchema = v.strictObject(
  v.partial(BoundsSchema).entries,
  `takes only ${Object.keys(BoundsSchema.entries).join(", ")}`,
);

export type Bounds = v.InferOutput<typeof BoundsSchema>;

export const DEFAULT_BOUNDS: Bounds = { depth: 8, jobs: 64, time: "2h", width: 16, escalation_ttl: "24h" };

const NamesSchema = v.record(v.string(), v.string());

const PercentSchema = v.pipe(
  v.number(),
  v.minValue(1, "must be 1 to 100"),
  v.maxValue(100, "must be 1 to 100"),
);

const LimitsSchema = v.looseObject({
  checks: v.optional(CountSchema),
  agents: v.optional(v.record(v.string(), CountSchema)),
  notify: v.optional(DurationSchema),
  idle: v.optional(DurationSchema),
  retries: v.optional(v.pipe(v.number(), v.integer("must be whole"), v.minValue(0, "must be 0 or more"))),
  backoff: v.optional(DurationSchema),
});

const SettingsSchema = v.looseObject({
  schema: v.optional(v.literal("atdd-workflow/desk/v1")),
  desk: v.string(),
  application: v.optional(v.string()),
  executables: v.optional(NamesSchema),
  aliases: v.optional(NamesSchema),
  herdr_session: v.optional(v.string()),
  multiplexer: v.optional(v.looseObject({ close_inactive: v.optional(v.boolean()) })),
  context_handover: v.optional(v.looseObject({ threshold_percent: v.optional(PercentSchema) })),
  notify: v.optional(v.string("must be one shell command")),
  limits: v.optional(LimitsSchema),
  bounds: v.optional(BoundSettingsSchema),
  sandbox: v.optional(SandboxSchema),
});

const OldSettingsSchema = v.looseObject({
  ...v.omit(SettingsSchema, ["schema", "desk"]).entries,
  site: v.string(),
});

export type DeskSettings = v.InferOutput<typeof SettingsSchema>;

export const SETTINGS: RecordKind<DeskSettings> = {
  noun: "Desk",
  schema: SettingsSchema,
  holdsSettings: true,
};

/** The command that a name stands for. A name that is not listed stands for itself. */
export function executableFor({ executables = {} }: Pick<DeskSettings, "executables">, name: string): string {
  return (Object.hasOwn(executables, name) && executables[name]) || name;
}

export function readSettings(desk: Store): DeskSettings {
  const settings = desk.find(SETTINGS, SETTINGS_FILE);
  if (settings) return settings;

  const old = desk.find({ noun: "Desk", schema: OldSettingsSchema }, OLD_SETTINGS_FILE);
  if (old) return { ...old, schema: "atdd-workflow/desk/v1", desk: old.site };

  throw new Refusal("no-desk", `There is no Desk at ${desk.root}: it has no ${SETTINGS_FILE}.`, {
    hint: "Make one with deskmoot init, or name another with --root.",
  });
}
