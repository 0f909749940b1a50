import { CORE_SCHEMA, dump } from "js-yaml";

/** Block style with no folding, so that one changed field is one changed line in Git. */
export function encode(value: unknown): string {
  return dump(value, { schema: CORE_SCHEMA, lineWidth: -1, noRefs: true, quotingType: '"' });
}
