import * as v from "valibot";

/** The method that a reviewer is given, and where it came from. */
const ConventionSchema = v.object({
  rule_id: v.string(),
  path: v.string(),
  package_version: v.string(),
  text: v.string(),
});

export type Convention = v.InferOutput<typeof ConventionSchema>;

export const OWN_CONVENTION: Convention = {
  rule_id: "deskmoot.review.behavior",
  path: "built-in",
  package_version: "1",
  text: `1. Before you read the code, work out from the goal and the criteria what a user should see happen.
2. Follow that behaviour from the outermost real entry point, such as a command, request or page. Run it if you can.
3. Compare what was asked, what the tests prove and what the code does. Green checks show only what the tests cover, so look for behaviour that is missing or was not asked for, and for tests that were bent to pass.
4. Let the work through if the three agree, send it back if they do not, and ask a person if the intent is unclear.`,
};

export const ReviewSettingSchema = v.object({
  /** ATDD Bun's `workflow` profile is on. */
  profile: v.boolean(),
  /** The shell command of ATDD Bun's gates. There is one exactly when the profile is on. */
  gateCommand: v.optional(v.string()),
  convention: ConventionSchema,
  /** The plan files of the commit that was asked about. */
  plans: v.array(v.string()),
});

export type ReviewSetting = v.InferOutput<typeof ReviewSettingSchema>;

export const PLAIN_SETTING: ReviewSetting = { profile: false, convention: OWN_CONVENTION, plans: [] };

export const MOST_PLANS = 400;

export function isPlanFile(path: string): boolean {
  return /^plan\/.*\.ya?ml$/.test(path);
}

/** The project's own checks, then ATDD Bun's gates. */
export function withGates(checks: string[], { gateCommand }: ReviewSetting): string[] {
  return gateCommand === undefined ? checks : [...new Set([...checks, gateCommand])];
}
