import type { Delegation } from "../../../agents/delegation.ts";
import { describeFindings } from "../../../agents/result.ts";
import { isJudging, type Prompt } from "../../../engine/records/agent-job.ts";
import type { AgentJob, Job } from "../../../engine/records/job-schema.ts";
import type { Chain, Continuation, LegRun } from "./tree-types.ts";
import { cutoffEvent, type TreeWalk } from "./walk.ts";

const MOST_REPLANS = 2;

const REPLAN = `## The verify did not pass

Work out from its findings what is wrong. Then delegate the repair, and a new verify leg that needs it. The run cannot succeed until changed work has passed a verify: no answer of yours overrules one. If it cannot be mended, decide "failed" and say why.`;

/** `on` and `escalate` both lead to the continuation, the second without waiting for the other legs. */
export type Ruling =
  { go: "on" | "escalate" } | { go: "block"; reason: string } | { go: "pause"; run: LegRun };

/** What the failed legs' policies call for, if that stops the set. The strictest wins. */
export function ruleOnFailures(runs: LegRun[]): Ruling | undefined {
  const failedUnder = (policy: Delegation["failure_policy"]): LegRun[] =>
    runs.filter((run) => run.state === "failed" && policyOf(run) === policy);

  const blockers = failedUnder("block_parent");
  if (blockers.length > 0) {
    return {
      go: "block",
      reason: blockers.map(({ leg, reason }) => `${leg.id} failed: ${reason}`).join("\n"),
    };
  }

  const [unheard] = failedUnder("escalate_human");
  if (unheard) return { go: "pause", run: unheard };
  return failedUnder("escalate").length > 0 ? { go: "escalate" } : undefined;
}

function policyOf(run: LegRun): Delegation["failure_policy"] {
  if (run.waiver !== undefined) return "escalate";
  // Blocking by default would keep the `verify` rule from ever asking for a new plan.
  return run.leg.failure_policy ?? (callsForReplan(run) ? "continue" : "block_parent");
}

/** Whether a set that has run to its end may go on. `vote` or `quorum` on one leg governs them all. */
export function ruleOnSynthesis(runs: LegRun[]): Ruling | undefined {
  if (runs.some(({ state }) => state === "open")) return undefined;

  const against = runs.filter(({ state, last }) => state !== "succeeded" || !last || !approves(last));
  const approvals = runs.length - against.length;
  const isVote = runs.some(({ leg }) => leg.synthesis_rule === "vote");
  const quorums = runs.map(({ leg }) => (leg.synthesis_rule === "quorum" ? (leg.quorum ?? 1) : 0));

  const needed = isVote ? runs.length : Math.max(0, ...quorums);
  if (approvals >= needed) return { go: "on" };

  const tally = `${approvals} of ${runs.length} approved, and it takes ${needed}`;
  const dissent = against.map(({ leg, last, reason }) => {
    const { decision = "no decision", summary } = last?.result ?? {};
    return `${leg.id}: ${reason ?? [decision, summary].filter(Boolean).join(". ")}`;
  });
  return {
    go: "block",
    reason: [`The ${isVote ? "vote" : "quorum"} failed: ${tally}.`, ...dissent].join("\n"),
  };
}

/** A leg under the `verify` rule, or a review of its siblings that is called a verify. */
export function isVerifyLeg({
  id,
  action,
  deps = [],
  phase,
  ephemeral,
  synthesis_rule,
}: Delegation): boolean {
  const isNamedSo = [id, phase, ephemeral?.role].some((name) => /^verif/i.test(name ?? ""));
  return synthesis_rule === "verify" || (isJudging(action) && deps.length > 0 && isNamedSo);
}

function approves({ result }: AgentJob): boolean {
  return result?.decision === "approved" || result?.decision === "implemented";
}

export function hasPassed(job: AgentJob): boolean {
  return job.state === "done" && approves(job);
}

/** Why a verify leg that has answered counts as failed, if it does. */
export function verdictAgainst(job: AgentJob): string | undefined {
  if (approves(job)) return undefined;
  const { decision, summary, findings = [] } = job.result ?? {};
  const verdict = decision ? `It decided "${decision}".` : "It gave no verdict.";
  return [[verdict, summary].filter(Boolean).join(" "), ...describeFindings(findings)].join("\n");
}

export function describeFailedVerify(job: AgentJob): string {
  const reason = job.state === "done" ? verdictAgainst(job) : (job.failure?.message ?? "It was cancelled.");
  return `The verify leg ${job.name} did not pass. ${reason}`;
}

/** A leg under the `verify` rule that judged the work and did not approve. An error is no judgement. */
function callsForReplan({ leg, state, last }: LegRun): boolean {
  return leg.synthesis_rule === "verify" && state === "failed" && last?.state === "done";
}

/** Gives nothing if the `verify` rule is met, or a person has chosen to go on. */
export function replan(
  walk: TreeWalk,
  chain: Chain,
  { id }: AgentJob,
  runs: LegRun[],
  report: Prompt,
): Continuation | undefined {
  const names = runs
    .filter((run) => callsForReplan(run) && run.waiver === undefined)
    .map(({ leg }) => leg.id);
  if (names.length === 0) return undefined;

  const setback = `${names.join(", ")} did not pass`;
  if (chain.replans >= MOST_REPLANS) {
    walk.cutShort(cutoffEvent("verify_replan_exhausted", `After ${MOST_REPLANS} new plans, ${setback}.`, id));
  } else {
    const message = `${setback}, so the coordinator plans again (${chain.replans + 1} of ${MOST_REPLANS}).`;
    walk.note({ id: `replan:${id}`, kind: "verify_replan_warning", message, job: id });
  }
  return { kind: "replan", additions: [...report, { guidance: REPLAN }] };
}

/** Later verify legs replace earlier ones. But a verdict against holds until the work has been done again. */
export function standingVerifies(chain: Chain, runs: LegRun[]): Pick<Chain, "verifies" | "reworked"> {
  const produced = runs.filter(({ leg, state }) => state === "succeeded" && !isVerifyLeg(leg));
  const reworked =
    chain.reworked || produced.some(({ code }) => !chain.codeJob || code.some((job) => alters(job, chain)));

  const below = runs.flatMap(({ verifies }) => verifies);
  const own = runs.flatMap(({ leg, state, last }) => (isVerifyLeg(leg) && state !== "open" && last) || []);
  if (own.length === 0) return { verifies: [...new Set([...chain.verifies, ...below])], reworked };

  const upheld = reworked ? [] : chain.verifies.filter((job) => job.state === "done" && !approves(job));
  return { verifies: [...new Set([...upheld, ...below, ...own])], reworked: false };
}

/** A writer that leaves every file as it was has mended nothing. */
export function alters({ result }: Job, { codeJob }: Chain): boolean {
  return result?.delivery?.tree !== codeJob?.result?.delivery?.tree;
}
