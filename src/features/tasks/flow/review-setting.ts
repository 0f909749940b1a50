import { join } from "node:path";
import * as v from "valibot";
import { readRecordText } from "../../../store/read.ts";

/** The method that a reviewer is given, and where it came from. */
export const ConventionSchema = v.object({
  rule_id: v.string(),
  path: v.string(),
  package_version: v.string(),
  text: v.string(),
});

export type Convention = v.InferOutput<typeof ConventionSchema>;

const ATDD_BUN_RULE = "atdd-bun.review.behavioral-reconciliation";

export const OWN_CONVENTION: Convention = {
  rule_id: "deskmoot.review.behavior",
  path: "built-in",
  package_version: "1",
  text: `1. Before you read the code, work out from the goal and the criteria what a user should see happen.
2. Follow that behaviour from the outermost real entry point, such as a command, request or page. Run it if you can.
3. Compare what was asked, what the tests prove and what the code does. Green checks show only what the tests cover, so look for behaviour that is missing or was not asked for, and for tests that were bent to pass.
4. Let the work through if the three agree, send it back if they do not, and ask a person if the intent is unclear.`,
};

export function conventionIn({
  folder,
  version,
}: {
  folder: string;
  version: string;
}): Convention | undefined {
  const path = join(folder, "conventions/atdd-bun.review", `${ATDD_BUN_RULE}.convention.yaml`);
  const text = readRecordText(path);
  return text?.trim() ? { rule_id: ATDD_BUN_RULE, path, package_version: version, text } : undefined;
}
