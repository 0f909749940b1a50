import { CORE_SCHEMA, dump, Type } from "js-yaml";

/** `<<: *defaults`. Without it, the fields that it brings would be passed over. */
export const MERGE_KEY = new Type("tag:yaml.org,2002:merge", {
  kind: "scalar",
  resolve: (text) => text === "<<",
});

export const RECORD_YAML = CORE_SCHEMA.extend({ implicit: [MERGE_KEY] });

/** Block style with no folding, so that one changed field is one changed line in Git. */
export function encode(value: unknown): string {
  return dump(value, { schema: RECORD_YAML, lineWidth: -1, noRefs: true, quotingType: '"' });
}
