import type { AgentActionName } from "../../../engine/records/agent-job.ts";
import { isOver } from "../../../engine/records/job.ts";
import type { AgentJob, AgentSpec } from "../../../engine/records/job-schema.ts";
import { killTrip, spendingTrip } from "../bounds/bounds.ts";
import { askQuestions } from "../policies/questions.ts";
import { alters } from "../policies/verify.ts";
import { correction, finalization } from "../prompts/continuation.ts";
import { admit } from "./admission.ts";
import { runGeneration } from "./generation.ts";
import { continuationKey, continuationSpec, readyToRun } from "./specs.ts";
import type { Survey } from "./survey.ts";
import type { Chain, ChainState, FollowedChain, Sequel } from "./types.ts";

const OPEN = { state: "open" } as const;

interface Opening {
  isTop: boolean;
  commit?: string;
  /** The first job works on the code of the jobs that it needs. */
  inherits?: boolean;
}

/** Follows a job, the set that it delegates, its continuation, and so on, as far as the records go. */
export function followChain(survey: Survey, first: AgentSpec, opening: Opening): FollowedChain {
  const { isTop, commit, inherits } = opening;
  const empty = { unmerged: [], asked: [], generations: [], verifies: [], reworked: false, replans: 0 };
  const chain: Chain = { first, isTop, commit, ...empty };
  let spec = readyToRun(survey, first, commit, inherits);

  for (let turn = 1; ; turn++) {
    const job = start(survey, chain, spec);
    chain.last = job ?? chain.last;
    if (!job || !isOver(job)) return { ...chain, ...OPEN };
    takeCode(chain, job);

    const key = continuationKey(chain, turn);
    const next = endingOf(survey, job) ?? sequelTo(survey, chain, job, survey.find(key));
    if ("state" in next) return { ...chain, ...next };
    spec = readyToRun(survey, continuationSpec(chain, job, key, next), chain.commit);
  }
}

/** Once a budget is spent, only the first coordinator is still heard. */
function start(survey: Survey, { isTop }: Chain, spec: AgentSpec): AgentJob | undefined {
  const spent = !isTop && !survey.find(spec.key) && spendingTrip(survey, spec.parent);
  if (!spent) return survey.need<AgentActionName>(spec);
  survey.cutShort(spent);
  return undefined;
}

function takeCode(chain: Chain, job: AgentJob): void {
  const { place, result, state } = job;
  if (state !== "done") return;

  const seen = place?.kind === "commit" ? place.commit : undefined;
  chain.commit = result?.delivery?.commit ?? result?.commit ?? seen ?? chain.commit;
  if (!result?.delivery) return;
  chain.reworked ||= alters(job, chain);
  chain.carrier = job;
}

function endingOf(survey: Survey, job: AgentJob): ChainState | undefined {
  const { id, state, failure, result = {} } = job;
  if (job.continuation === "finalize") {
    const ignored = result.ignored_delegations ? " Its delegations were ignored." : "";
    survey.note({
      id: "finalized",
      kind: "delegation_finalized",
      message: `The tree has ended.${ignored}`,
      job: id,
    });
    return { state: "finalized", reason: survey.trip?.message ?? "The tree was cut short." };
  }

  if (state !== "done") return { state: "failed", reason: failure?.message ?? `Job ${id} was cancelled.` };
  if (result.human_questions || (result.decision !== "blocked" && result.decision !== "failed"))
    return undefined;

  const words = [result.summary, ...(result.needs ?? [])].filter(Boolean).join("\n");
  return { state: result.decision, reason: `${job.agent} answered "${result.decision}": ${words}` };
}

/** `recorded` is the continuation, if there is one already. Then nothing is judged again. */
function sequelTo(
  survey: Survey,
  chain: Chain,
  job: AgentJob,
  recorded: AgentJob | undefined,
): Sequel | ChainState {
  const set = setOf(survey, chain, job);
  const asks = job.result?.human_questions !== undefined;
  if (!asks && set.length === 0) return { state: "done" };

  const killed = !recorded && killTrip(survey, job.id);
  if (killed) survey.cutShort(killed);

  const sequel = asks ? askQuestions(survey, job) : delegate(survey, chain, job, set, recorded);
  if (recorded) return { kind: recorded.continuation ?? "continue", news: [] };
  if (!survey.trip || !chain.isTop) return sequel ?? OPEN;
  if (sequel && "state" in sequel) return sequel;

  const { message } = survey.trip;
  survey.note({ id: "finalize", kind: "delegation_finalize_enqueued", message, job: job.id });
  return finalization(chain, message, sequel?.kind === "continue" ? sequel.news : undefined);
}

type DelegationSet = Chain["asked"][number];

function setOf({ plan }: Survey, chain: Chain, job: AgentJob): DelegationSet {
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
  survey: Survey,
  chain: Chain,
  job: AgentJob,
  set: DelegationSet,
  recorded: AgentJob | undefined,
): Sequel | ChainState | undefined {
  const admission = admit(survey, chain, job, set);
  chain.asked.push(set);
  if (!admission) return undefined;
  if ("fault" in admission) return correction(chain, admission.fault);
  return runGeneration(survey, chain, job, admission.legs, recorded, followChain);
}
