import type { Delegation } from "../../../agents/delegation.ts";
import { dependencyOrder } from "../../../base/dependency-order.ts";
import { type AgentActionName, isAgentJob, isWriting } from "../../../engine/records/agent-job.ts";
import { isOver } from "../../../engine/records/job.ts";
import { type AgentJob, type AgentSpec, isJobOf, type Job } from "../../../engine/records/job-schema.ts";
import { admitSet, killCutoff, spendingCutoff } from "./bounds.ts";
import { askQuestions, escalationAnswer, requestEscalation } from "./pauses.ts";
import {
  alters,
  isVerifyLeg,
  type Ruling,
  replan,
  ruleOnFailures,
  ruleOnSynthesis,
  standingVerifies,
  verdictAgainst,
} from "./policies.ts";
import type { Leg } from "./preflight.ts";
import { correction, finalization, setReport } from "./prompts.ts";
import { checksOn, continuationKey, continuationSpec, legSpec, mergeCode, readyToRun } from "./specs.ts";
import type { Chain, ChainState, Continuation, FollowedChain, LegRun } from "./tree-types.ts";
import type { PendingStep, TreeWalk } from "./walk.ts";

const OPEN = { state: "open" } as const;

interface ChainStart {
  isTop: boolean;
  commit?: string;
  /** The first job works on the code of the jobs that it needs. */
  inherits?: boolean;
}

/** Follows a job, the set that it delegates, its continuation, and so on, as far as the records go. */
export function followChain(walk: TreeWalk, first: AgentSpec, chainStart: ChainStart): FollowedChain {
  const { isTop, commit, inherits } = chainStart;
  const empty = { unmerged: [], asked: [], generations: [], verifies: [], reworked: false, replans: 0 };
  const chain: Chain = { first, isTop, commit, ...empty };
  let spec = readyToRun(walk, first, commit, inherits);

  for (let turn = 1; ; turn++) {
    const job = start(walk, chain, spec);
    chain.last = job ?? chain.last;
    if (!job || !isOver(job)) return { ...chain, ...OPEN };
    takeCode(chain, job);

    const key = continuationKey(chain, turn);
    const next = endingOf(walk, job) ?? continuationOf(walk, chain, job, walk.find(key));
    if ("state" in next) return { ...chain, ...next };
    spec = readyToRun(walk, continuationSpec(chain, job, key, next), chain.commit);
  }
}

/** Once a budget is spent, only the first coordinator is still heard. */
function start(walk: TreeWalk, { isTop }: Chain, spec: AgentSpec): AgentJob | undefined {
  const spent = !isTop && !walk.find(spec.key) && spendingCutoff(walk, spec.parent);
  if (!spent) return walk.need<AgentActionName>(spec);
  walk.cutShort(spent);
  return undefined;
}

function takeCode(chain: Chain, job: AgentJob): void {
  const { place, result, state } = job;
  if (state !== "done") return;

  const seen = place?.kind === "commit" ? place.commit : undefined;
  chain.commit = result?.delivery?.commit ?? result?.commit ?? seen ?? chain.commit;
  if (!result?.delivery) return;
  chain.reworked ||= alters(job, chain);
  chain.codeJob = job;
}

function endingOf(walk: TreeWalk, job: AgentJob): ChainState | undefined {
  const { id, state, failure, result = {} } = job;
  if (job.continuation === "finalize") {
    const ignored = result.ignored_delegations ? " Its delegations were ignored." : "";
    walk.note({
      id: "finalized",
      kind: "delegation_finalized",
      message: `The tree has ended.${ignored}`,
      job: id,
    });
    return { state: "finalized", reason: walk.cutoff?.message ?? "The tree was cut short." };
  }

  if (state !== "done") return { state: "failed", reason: failure?.message ?? `Job ${id} was cancelled.` };
  if (result.human_questions || (result.decision !== "blocked" && result.decision !== "failed"))
    return undefined;

  const words = [result.summary, ...(result.needs ?? [])].filter(Boolean).join("\n");
  return { state: result.decision, reason: `${job.agent} answered "${result.decision}": ${words}` };
}

/** `recorded` is the continuation, if there is one already. Then nothing is judged again. */
function continuationOf(
  walk: TreeWalk,
  chain: Chain,
  job: AgentJob,
  recorded: AgentJob | undefined,
): Continuation | ChainState {
  const set = setOf(walk, chain, job);
  const asks = job.result?.human_questions !== undefined;
  if (!asks && set.length === 0) return { state: "done" };

  const killed = !recorded && killCutoff(walk, job.id);
  if (killed) walk.cutShort(killed);

  const continuation = asks ? askQuestions(walk, job) : delegate(walk, chain, job, set, recorded);
  if (recorded) return { kind: recorded.continuation ?? "continue", additions: [] };
  if (!walk.cutoff || !chain.isTop) return continuation ?? OPEN;
  if (continuation && "state" in continuation) return continuation;

  const { message } = walk.cutoff;
  walk.note({ id: "finalize", kind: "delegation_finalize_enqueued", message, job: job.id });
  return finalization(chain, message, continuation?.kind === "continue" ? continuation.additions : undefined);
}

function setOf({ plan }: TreeWalk, chain: Chain, job: AgentJob): Delegation[] {
  const given = (job.delegates && job.result?.delegations) || [];
  const generation = chain.generations.length;
  const earlier = chain.generations.flat().map(({ leg }) => leg);
  const isShaped = chain.isTop && (given.length > 0 || generation === 0);
  return plan.shaping && isShaped
    ? plan.shaping.shape(given, { options: plan, coordinator: job, generation, earlier })
    : given;
}

/** Gives nothing while the set is neither admitted nor sent back. */
function delegate(
  walk: TreeWalk,
  chain: Chain,
  job: AgentJob,
  set: Delegation[],
  recorded: AgentJob | undefined,
): Continuation | ChainState | undefined {
  const admission = admitSet(walk, chain, job, set);
  chain.asked.push(set);
  if (!admission) return undefined;
  if ("fault" in admission) return correction(chain, admission.fault);
  return runGeneration(walk, chain, job, admission.legs, recorded);
}

/** Runs one admitted set, merges and checks its code, and says what follows. */
function runGeneration(
  walk: TreeWalk,
  chain: Chain,
  coordinator: AgentJob,
  legs: Leg[],
  recorded: AgentJob | undefined,
): Continuation | ChainState {
  const walked = walk.aside(() => followLegs({ walk, coordinator, commit: chain.commit }, legs));
  const runs = walked.result;
  remember(chain, runs);
  if (recorded) return replay(walk, chain, recorded);

  const ruling: Ruling | undefined = walk.cutoff
    ? { go: "on" }
    : (ruleOnFailures(runs) ?? ruleOnSynthesis(runs));
  // Once there is a ruling, nothing new starts below this coordinator. What runs may finish.
  walk.pending.push(...(ruling ? vetoed(walked.pending, ruling) : walked.pending));
  const hold = (): ChainState => {
    walk.pending.push({ reserve: 1 });
    return OPEN;
  };

  if (!ruling) return hold();
  if (ruling.go === "pause") {
    requestEscalation(walk, coordinator, ruling.run);
    return hold();
  }

  // Even an escalation waits for those that write, or their work would be in no merge.
  const isHurried = ruling.go === "escalate";
  const awaited = walked.jobs.filter((job) => !isHurried || isWriting(job.action) || isJobOf("combine", job));
  if (!awaited.every(isOver)) return hold();

  const merge = mergeCode(walk, chain, coordinator);
  if (merge ? !isOver(merge) : chain.unmerged.length > 0) return hold();

  const conflict =
    merge?.state === "done" ? undefined : merge && (merge.failure?.message ?? "The merge was cancelled.");
  const obstacle = ruling.go === "block" ? ruling.reason : conflict;
  if (obstacle && !walk.cutoff) return { state: "blocked", reason: obstacle };

  const checks = checksOn(walk, chain);
  if (!checks) return hold();

  const additions = setReport(walk.plan, chain, { runs, merge, checks });
  if (walk.cutoff) return { kind: "continue", additions };
  return replan(walk, chain, coordinator, runs, additions) ?? { kind: "continue", additions };
}

/** A paused set may go on, so its jobs keep their places, and a person's word is still acted on. */
function vetoed(pending: PendingStep[], { go }: Ruling): PendingStep[] {
  if (go !== "pause") return [];
  return pending.flatMap((step): PendingStep[] => {
    if ("add" in step) return isAgentJob(step.add) ? [{ reserve: 1 }] : [];
    return "pause" in step ? [] : [step];
  });
}

function remember(chain: Chain, runs: LegRun[]): void {
  chain.unmerged = [...new Set(runs.flatMap(({ code }) => code))];
  Object.assign(chain, standingVerifies(chain, runs));
  chain.generations.push(runs);
}

/** The continuation needs the job that held the code when it was made, so later changes cannot move it. */
function replay(walk: TreeWalk, chain: Chain, recorded: AgentJob): Continuation {
  chain.codeJob = walk.jobs.get(recorded.needs[0] ?? "");
  chain.commit = chain.codeJob?.result?.delivery?.commit ?? chain.commit;
  chain.unmerged = [];
  if (recorded.continuation === "replan") chain.replans++;
  return { kind: recorded.continuation ?? "continue", additions: [] };
}

interface LegContext {
  walk: TreeWalk;
  coordinator: AgentJob;
  commit?: string;
}

/** How each leg stands, in the set's order. A leg's job is made only when all that it needs has succeeded. */
function followLegs(context: LegContext, legs: Leg[]): LegRun[] {
  const byId = new Map(legs.map((leg) => [leg.id, leg]));
  const { order } = dependencyOrder(new Map(legs.map(({ id, deps = [] }) => [id, deps])));
  const runs = new Map<string, LegRun>();
  const twins = new Map<string | undefined, LegRun>();

  for (const leg of order.flatMap((id) => byId.get(id) ?? [])) {
    const deps = (leg.deps ?? []).flatMap((id) => runs.get(id) ?? []);
    const twin = twins.get(leg.fingerprint);
    const run = twin ? asTwinOf(twin, leg) : (heldBack(context, leg, deps) ?? followLeg(context, leg, deps));

    runs.set(leg.id, run);
    if (leg.fingerprint && !twin) twins.set(leg.fingerprint, run);
  }
  return legs.flatMap(({ id }) => runs.get(id) ?? []);
}

/** The first of the twins has run for both, and its policy has dealt with any failure. */
function asTwinOf(twin: LegRun, leg: Leg): LegRun {
  return { ...twin, leg: { ...leg, failure_policy: twin.leg.failure_policy } };
}

function heldBack({ walk }: LegContext, leg: Leg, deps: LegRun[]): LegRun | undefined {
  const unmet = deps.filter(({ state }) => state !== "succeeded");
  if (unmet.length === 0) return undefined;

  const lost = unmet.find(({ state }) => state !== "open");
  // A person may yet have the failed leg tried again, so its place is kept too.
  walk.pending.push({ reserve: 1 });
  const reason = lost && `It needs ${lost.leg.id}, which did not succeed.`;
  return { leg, state: lost ? "unrun" : "open", reason, code: [], verifies: [] };
}

/** A leg is a chain of its own, since it may delegate in its turn. */
function followLeg({ walk, coordinator, commit }: LegContext, leg: Leg, deps: LegRun[]): LegRun {
  const inherited = [...new Set(deps.flatMap(({ code }) => code))];
  const chainStart = { isTop: false, commit, inherits: inherited.length > 0 };
  const first = legSpec(walk, coordinator, leg, deps);

  for (let spec = first, again = 1; ; again++) {
    const run = judged(leg, followChain(walk, spec, chainStart), inherited);
    if (run.state !== "failed" || leg.failure_policy !== "escalate_human") return run;

    const word = escalationAnswer(walk, coordinator, run);
    if (word === undefined) return run;
    if ("waiver" in word) return { ...run, waiver: word.waiver };
    spec = { ...first, key: `${first.key}-again${again}`, prompt: [...(spec.prompt ?? []), ...word.retry] };
  }
}

function judged(leg: Leg, chain: FollowedChain, inherited: Job[]): LegRun {
  const { last, codeJob, unmerged, verifies } = chain;
  const failed = (reason: string): LegRun => ({ leg, state: "failed", last, reason, code: [], verifies: [] });
  if ("reason" in chain) return failed(chain.reason);

  const verdict = chain.state === "done" && last && isVerifyLeg(leg) ? verdictAgainst(last) : undefined;
  if (verdict) return failed(verdict);

  const code = [...inherited, ...(codeJob ? [codeJob] : []), ...unmerged];
  return { leg, state: chain.state === "done" ? "succeeded" : "open", last, code, verifies };
}
