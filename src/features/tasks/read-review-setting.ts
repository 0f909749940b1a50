import { existsSync } from "node:fs";
import { quote } from "shell-quote";
import * as v from "valibot";
import { Refusal } from "../../base/refusal.ts";
import {
  ATDD_BUN_PACKAGE,
  findAtddBunSettings,
  hasWorkflowProfile,
  hasWorkflowProfileAt,
} from "../../desk/projects/atdd-bun.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { gitList } from "../../git/git.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { findAtddBun, findAtddBunPackage } from "../../integrations/atdd-bun/program.ts";
import { ConventionSchema, conventionIn, OWN_CONVENTION } from "./flow/review-setting.ts";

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

/**
 * How a project's work is reviewed. `commit` and the seat's `worktree` can turn the profile on, but never off,
 * and supply neither program nor convention.
 */
export async function reviewSetting(
  { repository: { primary } }: OpenProject,
  { commit, worktree }: { commit: string; worktree?: string },
  env: NodeJS.ProcessEnv,
): Promise<ReviewSetting> {
  const [committed, planned] = await Promise.all([
    hasWorkflowProfileAt(primary, commit),
    gitList(primary, ["ls-tree", "-r", "--full-tree", "--name-only", "-z", commit, "--", "plan"]),
  ]);
  const plans = planned.filter(isPlanFile).slice(0, MOST_PLANS);
  const profile = committed || [primary, worktree].some(hasWorkflowProfile);
  const hasSettings = profile || findAtddBunSettings(primary) !== undefined;

  const search = { primary, seats: [], env, hasSettings };
  if (!hasSettings && !findAtddBunPackage(search)) return { ...PLAIN_SETTING, plans };

  const guarded = { ...search, seats: await linkedWorktrees(primary) };
  const program = profile || !findAtddBunPackage(guarded) ? findAtddBun(guarded) : undefined;
  if (profile && !program) throw notInstalled(primary);

  const installed = findAtddBunPackage(guarded, program);
  const convention = (installed && conventionIn(installed)) ?? OWN_CONVENTION;
  return { profile, gateCommand: profile && program ? quote(program) : undefined, convention, plans };
}

/** The project's own checks, then ATDD Bun's gates. */
export function withGates(checks: string[], { gateCommand }: ReviewSetting): string[] {
  return gateCommand === undefined ? checks : [...new Set([...checks, gateCommand])];
}

async function linkedWorktrees(primary: string): Promise<string[]> {
  const paths = (await listWorktrees(primary)).map(({ path }) => path);
  return paths.filter((path) => !`${primary}/`.startsWith(`${path}/`) && existsSync(path));
}

function notInstalled(primary: string): Refusal {
  const message = `atdd-bun.yaml turns on the workflow profile, but ATDD Bun is neither in ${primary}/node_modules nor on PATH.`;
  return new Refusal("no-atdd-bun", message, {
    hint: `Install ${ATDD_BUN_PACKAGE} in ${primary}. A copy in a seat's worktree does not count.`,
  });
}
