import { unlessWithheld } from "./failures.ts";
import type { Connection } from "./transport.ts";
import type { BranchRules, MergeMethod } from "./types.ts";

type Repository = { owner: string; repo: string };

const METHODS: MergeMethod[] = ["merge", "squash", "rebase"];

/**
 * Branch protection and rulesets both hold. The branch shows its protection to any reader, which the endpoint
 * for protection does not. Free private repositories and old Enterprise Servers have no rulesets.
 */
export async function branchRules(
  octokit: Connection,
  here: Repository,
  branch: string,
): Promise<BranchRules> {
  const shown = await unlessWithheld(
    octokit.request("GET /repos/{owner}/{repo}/branches/{branch}", { ...here, branch }),
  );
  const route = "GET /repos/{owner}/{repo}/rules/branches/{branch}";
  const rules = (await unlessWithheld(octokit.paginate(route, { ...here, branch, per_page: 100 }))) ?? [];

  const classic = shown?.data.protection?.required_status_checks;
  const required: BranchRules["required"] = (
    classic?.enforcement_level === "off" ? [] : (classic?.contexts ?? [])
  ).map((name) => ({
    name,
    app: classic?.checks?.find(({ context }) => context === name)?.app_id ?? undefined,
  }));
  let methods = METHODS;

  for (const rule of rules) {
    if (rule.type === "required_status_checks") {
      const checks = rule.parameters?.required_status_checks ?? [];
      required.push(...checks.map(({ context, integration_id }) => ({ name: context, app: integration_id })));
    }
    if (rule.type === "required_linear_history") methods = methods.filter((method) => method !== "merge");
    if (rule.type === "pull_request") {
      methods = methods.filter((method) => rule.parameters?.allowed_merge_methods?.includes(method) ?? true);
    }
  }

  const hasQueueRule = rules.some(({ type }) => type === "merge_queue");
  return {
    required,
    methods,
    queue: hasQueueRule ? "yes" : shown?.data.protected === false ? "no" : "maybe",
  };
}

/** GitHub leaves these settings out for a token that may not see them. */
export async function repositoryMethods(octokit: Connection, here: Repository): Promise<MergeMethod[]> {
  const settings = (await unlessWithheld(octokit.request("GET /repos/{owner}/{repo}", here)))?.data;
  const allowed = {
    merge: settings?.allow_merge_commit,
    squash: settings?.allow_squash_merge,
    rebase: settings?.allow_rebase_merge,
  };
  return METHODS.filter((method) => allowed[method] !== false);
}
