import type { Obstacle } from "./obstacle.ts";

const CHECKS_APPEAR_MS = 60_000;
const WORKFLOWS_APPEAR_MS = 10 * 60_000;

/** What GitHub says of a task's pull request. */
export interface PullEvidence {
  number: number;
  url: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
  head: string;
  base: string;
  /** The branch that the task is to land on. */
  target: string;
  /** Null until GitHub has worked it out. */
  mergeable: boolean | null;
  mergeState: string;
  checks: { name: string; state: "success" | "pending" | "failure"; summary: string }[];
  /** People with write access whose last word asks for changes. */
  objectors: string[];
  hasWorkflows: boolean;
  /** How long its checks have had to appear. */
  ageMs: number;
}

/** What the pull request adds to the gate, the gravest first. `pull-pending` passes by itself. */
export function pullObstacles(head: string, pull: PullEvidence): Obstacle[] {
  const { mergeable, mergeState, checks, objectors, target } = pull;
  const named = (state: string): string =>
    checks.flatMap((check) => (check.state === state ? check.name : [])).join(", ");
  const [red, pending] = [named("failure"), named("pending")];
  const patience = pull.hasWorkflows ? WORKFLOWS_APPEAR_MS : CHECKS_APPEAR_MS;

  const rules: [holds: boolean, code: string, predicate: string][] = [
    [pull.state !== "open", "pull-closed", `is ${pull.state}`],
    [pull.head !== head, "pull-moved", "has commits that were not checked and reviewed"],
    [pull.base !== target, "pull-retargeted", `now goes to ${pull.base}, not ${target}`],
    [mergeable === false, "pull-conflict", `conflicts with ${target}`],
    [red !== "", "pull-red", `has red checks on GitHub: ${red}`],
    [pull.draft, "pull-draft", "is a draft"],
    [objectors.length > 0, "pull-approval", `has changes requested by ${objectors.join(", ")}`],
    [pending !== "", "pull-pending", `waits for its checks on GitHub: ${pending}`],
    [checks.length === 0 && pull.ageMs < patience, "pull-pending", "waits for checks to appear on GitHub"],
    [mergeable === null, "pull-pending", "waits for GitHub to say whether it can be merged"],
    [mergeState === "behind", "pull-behind", `must be up to date with ${target} before GitHub merges it`],
    [mergeState === "blocked", "pull-approval", "waits for the approvals or checks that GitHub requires"],
  ];
  return rules.flatMap(([holds, code, predicate]) =>
    holds ? { code, message: `Pull request #${pull.number} ${predicate}.`, hint: pull.url } : [],
  );
}
