import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { OWN_KEY, POLICY_FILE, SharedPolicySchema } from "../src/desk/projects/shared-policy.ts";

export const POLICY_SCHEMA_FILE = join(import.meta.dirname, "../schemas/deskmoot.json");

/** What editors are told of deskmoot.yaml. Rules that are functions are left to the program. */
export function policyJsonSchema(): string {
  const schema = toJsonSchema(SharedPolicySchema, { errorMode: "ignore" });
  const closed = { patternProperties: { [OWN_KEY.source]: {} }, additionalProperties: false };
  return `${JSON.stringify({ title: POLICY_FILE, ...schema, ...closed }, null, 2)}\n`;
}
