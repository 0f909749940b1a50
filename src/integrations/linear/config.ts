import * as v from "valibot";
import { isPlainKey, plainSecureUrl } from "../../base/http.ts";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { oneOf } from "../../base/schema.ts";
import { foldCase } from "../../store/letter-case.ts";
import { readRecordText } from "../../store/read.ts";
import { decode } from "../../store/yaml/decode.ts";
import { requireNoToken } from "./redaction.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

const text = v.pipe(v.string(), v.trim(), v.nonEmpty("must not be empty"));
const linearId = v.pipe(text, v.toLowerCase());

/** A misspelt `task_ids` would allow every task, so a field that we do not know is refused. */
function exactly<const Entries extends v.ObjectEntries>(entries: Entries) {
  const known = Object.keys(entries);
  return v.objectWithRest(
    entries,
    v.pipe(
      v.unknown(),
      v.check(() => false, `must be one of ${known.join(", ")}`),
    ),
  ) as unknown as v.ObjectSchema<Entries, undefined>;
}

const ConfigSchema = exactly({
  schema: v.optional(v.literal("atdd-flow/linear-mirror-config/v1")),
  pilot: v.optional(text),
  routing: exactly({
    team_id: linearId,
    project_id: linearId,
    states: exactly({
      todo: linearId,
      in_progress: linearId,
      review: linearId,
      done: linearId,
      superseded: v.optional(linearId),
      rejected: v.optional(linearId),
    }),
  }),
  allow: exactly({
    projects: v.array(text),
    // `task_ids:` with every entry commented out allows none.
    task_ids: v.optional(v.nullable(v.array(text), [])),
    fields: v.array(oneOf(["title", "status", "body", "comment"])),
  }),
});

export type MirrorConfig = v.InferOutput<typeof ConfigSchema>;
export type LinearRoute = Pick<MirrorConfig["routing"], "team_id" | "project_id">;
type MirrorField = MirrorConfig["allow"]["fields"][number];

export interface PilotAuthorization {
  id: string;
  /** Of the routing and the allowlist, so a receipt shows what the pilot covered at the time. */
  content_hash: string;
}

export function readMirrorConfig(path: string, key: string | undefined): MirrorConfig {
  const written = readRecordText(path);
  if (written === undefined) {
    throw new Refusal("not-found", `There is no config ${path}.`, { hint: "Check the path after --config." });
  }

  // Before parsing, as a complaint about a field may quote its value.
  requireNoToken(path, written, key);
  return decode(ConfigSchema, path, written);
}

export function requireAllowed(
  { allow }: MirrorConfig,
  task: { project: string; id: string },
  fields: MirrorField[],
): void {
  const needs = [
    ["projects", task.project],
    ["task_ids", task.id],
    ...fields.map((name) => ["fields", name] as const),
  ] as const;

  for (const [list, name] of needs) {
    if (allow[list]?.some((entry) => foldCase(entry) === foldCase(name)) ?? true) continue;
    throw new Refusal("linear-not-allowed", `The config's allow.${list} does not list ${name}.`, {
      hint: "Add it there, if the Desk's owner agrees that it goes to Linear.",
    });
  }
}

/** What a live projection needs of the config. No message repeats a reference: it might be a pasted key. */
export function authorize(
  { pilot, routing, allow }: MirrorConfig,
  given: string | undefined,
): PilotAuthorization {
  if (pilot === undefined) {
    throw new Refusal("linear-authorization", "The config has no pilot, so it allows only dry runs.", {
      hint: "Once the owner accepts the routing and the allowlist, add `pilot: REFERENCE` to it.",
    });
  }
  if (given !== pilot) {
    const cause = given === undefined ? "is missing" : "differs from the config's pilot";
    throw new Refusal("linear-authorization", `--authorization ${cause}.`, {
      hint: "Give --authorization exactly the reference in the config's pilot field.",
    });
  }

  const { states, ...route } = routing;
  for (const [name, id] of Object.entries({ ...route, ...states })) {
    if (id === undefined || UUID.test(id)) continue;
    throw new Refusal("linear-routing", `The config's routing has no UUID for ${name}.`, {
      hint: "A placeholder serves only a dry run. Put Linear's own id there.",
    });
  }

  const lists = [allow.projects, allow.task_ids, allow.fields].map((list) => list && [...list].sort());
  return { id: pilot, content_hash: digest(JSON.stringify([routing, lists]), 64) };
}

export interface LinearAccess {
  key: string;
  url: string;
}

export function keyIn(env: NodeJS.ProcessEnv): string | undefined {
  return env.LINEAR_API_KEY?.trim() || undefined;
}

/** Both come from the environment alone, so no file can say where the key goes. */
export function accessFrom(env: NodeJS.ProcessEnv): LinearAccess {
  const key = keyIn(env);
  if (key === undefined || !isPlainKey(key)) {
    const cause = key ? "holds a space or another character that no key has" : "is not set";
    throw new Refusal("linear-key", `LINEAR_API_KEY ${cause}.`, {
      hint: "Put a Linear API key in that variable, for this command only.",
    });
  }

  const url = plainSecureUrl(env.LINEAR_API_URL || "https://api.linear.app/graphql");
  if (url) return { key, url: url.href };
  throw new Refusal("linear-api-url", "LINEAR_API_URL must be a plain https URL, or http on this machine.", {
    hint: "Unset it to use Linear itself.",
  });
}
