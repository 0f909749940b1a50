import * as v from "valibot";
import { isMapping } from "../../base/collections.ts";

export const text = v.pipe(v.string(), v.regex(/\S/, "must not be empty"));

/** The three ways in which launch records say where a Pi is. */
export const BoundPaneSchema = v.looseObject({ herdr_session: text, pane: text });
export const TargetSchema = v.looseObject({ ...BoundPaneSchema.entries, cwd: text });
export const SourceSchema = v.looseObject({ pi_session: text, pi_session_path: text, ...BoundPaneSchema.entries });

export type PiSource = v.InferOutput<typeof SourceSchema>;

/** An authorization, pinned to its bytes. */
export const GrantSchema = v.looseObject({ id: text, hash: text });

export type Grant = v.InferOutput<typeof GrantSchema>;

/** Names each field of `wanted` that `found` lacks or has otherwise. Empty if there is none. */
export function differences(wanted: object, found: unknown, prefix = ""): string {
  const faults = Object.entries(wanted).map(([key, value]) => {
    const actual = isMapping(found) ? found[key] : undefined;
    if (isMapping(value)) return differences(value, actual, `${prefix}${key}.`);
    return actual === value ? "" : `${prefix}${key} is ${actual ?? "missing"}, not ${value ?? "missing"}`;
  });
  return faults.filter(Boolean).join("; ");
}

export function piSourceOf({ pi_session, pi_session_path, herdr_session, pane }: PiSource): PiSource {
  return { pi_session, pi_session_path, herdr_session, pane };
}
