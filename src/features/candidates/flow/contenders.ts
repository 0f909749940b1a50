import type { Lane, LaneEnd, Script } from "../../../engine/flow.ts";
import type { BranchPlace } from "../../../engine/records/job-schema.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import type { End } from "../../../engine/records/run.ts";
import { COST_REACHED } from "../../../engine/runs/cost-bound.ts";
import { checkBranch } from "../../run/flow/checks.ts";
import { completeCommit } from "../../run/flow/complete-commit.ts";
import { runDriver } from "../../run/flow/driver.ts";
import { TaskFlowState } from "../../run/flow/state.ts";
import type { Candidate } from "../../tasks/flow/candidates.ts";
import type { Standing } from "../actions.ts";

/** Each builds on how the one before ended, so `resume` tries only the jobs of the latest again. */
export const PHASES = { work: 1, compare: 2, rank: 3, adopt: 4 };

/** Follows the task's own branch and worktree in the name of a candidate's, before its number. */
export const CANDIDATE_SUFFIX = "-candidate-";

/** A candidate whose work passed its checks. */
export interface Contender extends Candidate {
  state: TaskFlowState;
  delivery: Delivery;
}

export type Finalist = Contender & Required<Pick<Standing, "rival_tests">>;

export function unseenBy({ branch }: BranchPlace): string {
  return branch + CANDIDATE_SUFFIX;
}

/** One candidate's rounds, up to a commit that passes. */
export function workOf(task: TaskFlowState, candidate: Candidate): Lane<Contender> {
  const { number, agent } = candidate;
  return {
    prefix: `c${number}-`,
    adapt: (spec) => ({
      ...spec,
      name: `candidate ${number}: ${spec.name}`,
      candidate: number,
      phase: PHASES.work,
      unseen: unseenBy(task.options.place),
      // The seat's checkpoint and mail would be shared with its rivals.
      seat: undefined,
    }),
    steps(script) {
      const place = { ...candidate.place, setup_may_fail: task.options.place.setup_may_fail };
      // With an empty portfolio, no other agent takes over at a usage limit.
      const options = { ...task.options, place, driver: agent, portfolio: [] };
      const state = new TaskFlowState(script, options, task.pullRequests);
      state.baseVerdict = task.baseVerdict;
      state.guidance.push(...task.guidance.slice(state.guidance.length));

      for (let delivery = runDriver(state, {}); ; ) {
        delivery = completeCommit(state, delivery);
        const objection = checkBranch(state, delivery);
        if (!objection) return { ...candidate, state, delivery };
        delivery = runDriver(state, { objection, from: delivery });
      }
    },
  };
}

/** Commits what is loose to the candidate's branch, and removes its worktree. If that fails, `gc` does it. */
export function shelving({ options }: TaskFlowState, { number, place }: Candidate): Lane<undefined> {
  return {
    prefix: `c${number}-`,
    steps(script: Script) {
      const name = `candidate ${number}: shelve`;
      const seat = options.claim.assignee;
      script.job({
        key: "shelve",
        name,
        action: "shelve",
        candidate: number,
        phase: PHASES.compare,
        seat,
        place,
      });
      return undefined;
    },
  };
}

/** No review could be paid for either, so the whole run stops, and a higher bound lets every lane go on. */
export function stoppedByCost(ends: LaneEnd<unknown>[]): End | undefined {
  for (const end of ends) if ("stopped" in end && end.failure?.kind === COST_REACHED) return end.stopped;
  return undefined;
}
