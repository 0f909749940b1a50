import { dependencyOrder } from "../../../base/dependency-order.ts";
import type { AgentJob, AgentSpec, Job } from "../../../engine/records/job-schema.ts";
import { hearEscalation } from "../policies/escalation.ts";
import { isVerifyLeg, verdictAgainst } from "../policies/verify.ts";
import type { Leg } from "../preflight.ts";
import { legSpec } from "./specs.ts";
import type { Survey } from "./survey.ts";
import type { FollowedChain, LegRun } from "./types.ts";

/** A leg is a chain of its own, since it may delegate in its turn. */
export type Follow = (
  survey: Survey,
  first: AgentSpec,
  opening: { isTop: false; commit?: string; inherits: boolean },
) => FollowedChain;

export interface Setting {
  survey: Survey;
  coordinator: AgentJob;
  commit?: string;
  follow: Follow;
}

/** How each leg stands, in the set's order. A leg's job is made only when all that it needs has succeeded. */
export function followLegs(setting: Setting, legs: Leg[]): LegRun[] {
  const byId = new Map(legs.map((leg) => [leg.id, leg]));
  const { order } = dependencyOrder(new Map(legs.map(({ id, deps = [] }) => [id, deps])));
  const runs = new Map<string, LegRun>();
  const twins = new Map<string | undefined, LegRun>();

  for (const leg of order.flatMap((id) => byId.get(id) ?? [])) {
    const deps = (leg.deps ?? []).flatMap((id) => runs.get(id) ?? []);
    const twin = twins.get(leg.fingerprint);
    const run = twin ? shared(twin, leg) : (heldBack(setting, leg, deps) ?? followLeg(setting, leg, deps));

    runs.set(leg.id, run);
    if (leg.fingerprint && !twin) twins.set(leg.fingerprint, run);
  }
  return legs.flatMap(({ id }) => runs.get(id) ?? []);
}

/** The first of the twins has run for both, and its policy has dealt with any failure. */
function shared(twin: LegRun, leg: Leg): LegRun {
  return { ...twin, leg: { ...leg, failure_policy: twin.leg.failure_policy } };
}

function heldBack({ survey }: Setting, leg: Leg, deps: LegRun[]): LegRun | undefined {
  const unmet = deps.filter(({ state }) => state !== "succeeded");
  if (unmet.length === 0) return undefined;

  const lost = unmet.find(({ state }) => state !== "open");
  // A person may yet have the failed leg tried again, so its place is kept too.
  survey.wishes.push({ reserve: 1 });
  const reason = lost && `It needs ${lost.leg.id}, which did not succeed.`;
  return { leg, state: lost ? "unrun" : "open", reason, code: [], verifies: [] };
}

function followLeg({ survey, coordinator, commit, follow }: Setting, leg: Leg, deps: LegRun[]): LegRun {
  const inherited = [...new Set(deps.flatMap(({ code }) => code))];
  const opening = { isTop: false, commit, inherits: inherited.length > 0 } as const;
  const first = legSpec(survey, coordinator, leg, deps);

  for (let spec = first, again = 1; ; again++) {
    const run = judged(leg, follow(survey, spec, opening), inherited);
    if (run.state !== "failed" || leg.failure_policy !== "escalate_human") return run;

    const word = hearEscalation(survey, coordinator, run);
    if (word === undefined) return run;
    if ("waiver" in word) return { ...run, waiver: word.waiver };
    spec = { ...first, key: `${first.key}-again${again}`, prompt: [...(spec.prompt ?? []), ...word.retry] };
  }
}

function judged(leg: Leg, chain: FollowedChain, inherited: Job[]): LegRun {
  const { last, carrier, unmerged, verifies } = chain;
  const failed = (reason: string): LegRun => ({ leg, state: "failed", last, reason, code: [], verifies: [] });
  if ("reason" in chain) return failed(chain.reason);

  const verdict = chain.state === "done" && last && isVerifyLeg(leg) ? verdictAgainst(last) : undefined;
  if (verdict) return failed(verdict);

  const code = [...inherited, ...(carrier ? [carrier] : []), ...unmerged];
  return { leg, state: chain.state === "done" ? "succeeded" : "open", last, code, verifies };
}
