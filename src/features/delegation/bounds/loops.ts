import type { Delegation } from "../../../agents/delegation.ts";
import type { AgentJob } from "../../../engine/records/job-schema.ts";
import type { Chain, LegRun } from "../tree/types.ts";

const REMEMBERED_SETS = 3;
/** One generation, and two in a row that repeat it. */
const IDLE_GENERATIONS = 3;

/** Why a coordinator that asks for `set` is going round in circles, if it is. */
export function loopIn(
  { asked, generations }: Chain,
  coordinator: AgentJob,
  set: Delegation[],
): string | undefined {
  if (asked.slice(-REMEMBERED_SETS).map(shapeOf).includes(shapeOf(set))) {
    return `The coordinator repeated one of its last ${REMEMBERED_SETS} sets of delegations.`;
  }

  // A coordinator that was just sent back has had no chance yet to do better.
  if (coordinator.continuation === "correct") return undefined;
  const latest = generations.slice(-IDLE_GENERATIONS).map(progressOf);
  const isIdle = latest.length === IDLE_GENERATIONS && new Set(latest).size === 1;
  return isIdle ? `The last ${IDLE_GENERATIONS} sets of delegations all came to the same result.` : undefined;
}

function shapeOf(set: Delegation[]): string {
  return inAnyOrder(
    set.map(({ id, agent, ephemeral = {}, action, prompt, deps = [] }) => [
      [id, agent, action, prompt.trim()],
      inAnyOrder(Object.entries(ephemeral).filter(([, value]) => value !== undefined)),
      inAnyOrder(deps),
    ]),
  );
}

/** Summaries and findings are left out: new words are no progress. Nor is a new commit of the same files. */
function progressOf(runs: LegRun[]): string {
  return inAnyOrder(
    runs.map(({ state, last, code }) => {
      const { decision, changes_made, tests_run, artifact_body } = last?.result ?? {};
      const trees = code.map(({ result }) => result?.delivery?.tree);
      return [state, decision, changes_made, tests_run, artifact_body, trees];
    }),
  );
}

function inAnyOrder(items: unknown[]): string {
  return items
    .map((item) => JSON.stringify(item))
    .sort()
    .join("\n");
}
