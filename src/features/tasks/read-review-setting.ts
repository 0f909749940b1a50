import { existsSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { Refusal } from "../../base/refusal.ts";
import {
  ATDD_BUN_PACKAGE,
  findAtddBunSettings,
  hasWorkflowProfile,
  hasWorkflowProfileAt,
} from "../../desk/projects/atdd-bun.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import { gitList } from "../../git/git.ts";
import { filesAtTop } from "../../git/repository.ts";
import { listWorktrees } from "../../git/worktree-list.ts";
import { findAtddBun, findAtddBunPackage } from "../../integrations/atdd-bun/program.ts";
import { readRecordText } from "../../store/read.ts";
import {
  type Convention,
  isPlanFile,
  MOST_PLANS,
  OWN_CONVENTION,
  PLAIN_SETTING,
  type ReviewSetting,
} from "./flow/review-setting.ts";

const ATDD_BUN_RULE = "atdd-bun.review.behavioral-reconciliation";

/**
 * How a project's work is reviewed. `commit` and the seat's `worktree` can turn the profile on, but never off,
 * and supply neither program nor convention.
 */
export async function reviewSetting(
  { repository: { primary } }: OpenProject,
  { commit, worktree }: { commit: string; worktree?: string },
  env: NodeJS.ProcessEnv,
): Promise<ReviewSetting> {
  const hasPlans = (await filesAtTop(primary, commit)).includes("plan");
  const [committed, planned] = await Promise.all([
    hasWorkflowProfileAt(primary, commit),
    hasPlans
      ? gitList(primary, ["ls-tree", "-r", "--full-tree", "--name-only", "-z", commit, "--", "plan"])
      : [],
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
  // Stored checks are matched by their text, so this one keeps the quoting that they were recorded with.
  return { profile, gateCommand: profile && program ? quote(program) : undefined, convention, plans };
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

function conventionIn({ folder, version }: { folder: string; version: string }): Convention | undefined {
  const path = join(folder, "conventions/atdd-bun.review", `${ATDD_BUN_RULE}.convention.yaml`);
  const text = readRecordText(path);
  return text?.trim() ? { rule_id: ATDD_BUN_RULE, path, package_version: version, text } : undefined;
}
