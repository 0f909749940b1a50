import type { Delegation } from "../../../agents/delegation.ts";
import { describeFindings } from "../../../agents/result.ts";
import { isJudging, type Prompt } from "../../../engine/records/agent-job.ts";
import type { AgentJob, Job } from "../../../engine/records/job-schema.ts";
import { type Survey, tripEvent } from "../tree/survey.ts";
import type { Chain, LegRun, Sequel } from "../tree/types.ts";

const MOST_REPLANS = 2;

const REPLAN = `## The verify did not pass

Work out from its findings what is wrong. Then delegate the repair, and a new verify leg that needs it. The run cannot succeed until changed work has passed a verify: no answer of yours overrules one. If it cannot be mended, decide "failed" and say why.`;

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

export function approves({ result }: AgentJob): boolean {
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
export function callsForReplan({ leg, state, last }: LegRun): boolean {
  return leg.synthesis_rule === "verify" && state === "failed" && last?.state === "done";
}

/** Gives nothing if the `verify` rule is met, or a person has chosen to go on. */
export function replan(
  survey: Survey,
  chain: Chain,
  { id }: AgentJob,
  runs: LegRun[],
  report: Prompt,
): Sequel | undefined {
  const names = runs
    .filter((run) => callsForReplan(run) && run.waiver === undefined)
    .map(({ leg }) => leg.id);
  if (names.length === 0) return undefined;

  const setback = `${names.join(", ")} did not pass`;
  if (chain.replans >= MOST_REPLANS) {
    survey.cutShort(tripEvent("verify_replan_exhausted", `After ${MOST_REPLANS} new plans, ${setback}.`, id));
  } else {
    const message = `${setback}, so the coordinator plans again (${chain.replans + 1} of ${MOST_REPLANS}).`;
    survey.note({ id: `replan:${id}`, kind: "verify_replan_warning", message, job: id });
  }
  return { kind: "replan", news: [...report, { guidance: REPLAN }] };
}

/** Later verify legs replace earlier ones. But a verdict against holds until the work has been done again. */
export function standingVerifies(chain: Chain, runs: LegRun[]): Pick<Chain, "verifies" | "reworked"> {
  const produced = runs.filter(({ leg, state }) => state === "succeeded" && !isVerifyLeg(leg));
  const reworked =
    chain.reworked || produced.some(({ code }) => !chain.carrier || code.some((job) => alters(job, chain)));

  const below = runs.flatMap(({ verifies }) => verifies);
  const own = runs.flatMap(({ leg, state, last }) => (isVerifyLeg(leg) && state !== "open" && last) || []);
  if (own.length === 0) return { verifies: [...new Set([...chain.verifies, ...below])], reworked };

  const upheld = reworked ? [] : chain.verifies.filter((job) => job.state === "done" && !approves(job));
  return { verifies: [...new Set([...upheld, ...below, ...own])], reworked: false };
}

/** A writer that leaves every file as it was has mended nothing. */
export function alters({ result }: Job, { carrier }: Chain): boolean {
  return result?.delivery?.tree !== carrier?.result?.delivery?.tree;
}
