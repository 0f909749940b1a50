import { isAgentJob, isWriting } from "../../../engine/records/agent-job.ts";
import { isOver } from "../../../engine/records/job.ts";
import { type AgentJob, isJobOf } from "../../../engine/records/job-schema.ts";
import { requestEscalation } from "../policies/escalation.ts";
import { type Ruling, ruleOnFailures } from "../policies/failure.ts";
import { ruleOnSynthesis } from "../policies/synthesis.ts";
import { replan, standingVerifies } from "../policies/verify.ts";
import type { Leg } from "../preflight.ts";
import { setReport } from "../prompts/continuation.ts";
import { checksOn, mergeCode } from "./code.ts";
import { type Follow, followLegs } from "./legs.ts";
import type { Survey, Wish } from "./survey.ts";
import type { Chain, ChainState, LegRun, Sequel } from "./types.ts";

const OPEN = { state: "open" } as const;

/** Runs one admitted set, merges and checks its code, and says what follows. */
export function runGeneration(
  survey: Survey,
  chain: Chain,
  coordinator: AgentJob,
  legs: Leg[],
  recorded: AgentJob | undefined,
  follow: Follow,
): Sequel | ChainState {
  const walked = survey.aside(() => followLegs({ survey, coordinator, commit: chain.commit, follow }, legs));
  const runs = walked.result;
  remember(chain, runs);
  if (recorded) return replay(survey, chain, recorded);

  const ruling: Ruling | undefined = survey.trip
    ? { go: "on" }
    : (ruleOnFailures(runs) ?? ruleOnSynthesis(runs));
  // Once there is a ruling, nothing new starts below this coordinator. What runs may finish.
  survey.wishes.push(...(ruling ? vetoed(walked.wishes, ruling) : walked.wishes));
  const hold = (): ChainState => {
    survey.wishes.push({ reserve: 1 });
    return OPEN;
  };

  if (!ruling) return hold();
  if (ruling.go === "pause") {
    requestEscalation(survey, coordinator, ruling.run);
    return hold();
  }

  // Even an escalation waits for those that write, or their work would be in no merge.
  const isHurried = ruling.go === "escalate";
  const awaited = walked.jobs.filter((job) => !isHurried || isWriting(job.action) || isJobOf("combine", job));
  if (!awaited.every(isOver)) return hold();

  const merge = mergeCode(survey, chain, coordinator);
  if (merge ? !isOver(merge) : chain.unmerged.length > 0) return hold();

  const conflict =
    merge?.state === "done" ? undefined : merge && (merge.failure?.message ?? "The merge was cancelled.");
  const obstacle = ruling.go === "block" ? ruling.reason : conflict;
  if (obstacle && !survey.trip) return { state: "blocked", reason: obstacle };

  const checks = checksOn(survey, chain);
  if (!checks) return hold();

  const news = setReport(survey.plan, chain, { runs, merge, checks });
  if (survey.trip) return { kind: "continue", news };
  return replan(survey, chain, coordinator, runs, news) ?? { kind: "continue", news };
}

/** A paused set may go on, so its jobs keep their places, and a person's word is still acted on. */
function vetoed(wishes: Wish[], { go }: Ruling): Wish[] {
  if (go !== "pause") return [];
  return wishes.flatMap((wish): Wish[] => {
    if ("add" in wish) return isAgentJob(wish.add) ? [{ reserve: 1 }] : [];
    return "pause" in wish ? [] : [wish];
  });
}

function remember(chain: Chain, runs: LegRun[]): void {
  chain.unmerged = [...new Set(runs.flatMap(({ code }) => code))];
  Object.assign(chain, standingVerifies(chain, runs));
  chain.generations.push(runs);
}

/** The continuation needs the job that held the code when it was made, so later changes cannot move it. */
function replay(survey: Survey, chain: Chain, recorded: AgentJob): Sequel {
  chain.carrier = survey.jobs.get(recorded.needs[0] ?? "");
  chain.commit = chain.carrier?.result?.delivery?.commit ?? chain.commit;
  chain.unmerged = [];
  if (recorded.continuation === "replan") chain.replans++;
  return { kind: recorded.continuation ?? "continue", news: [] };
}
