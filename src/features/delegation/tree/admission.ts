import type { Delegation } from "../../../agents/delegation.ts";
import type { AgentJob } from "../../../engine/records/job-schema.ts";
import type { RunEvent } from "../../../engine/records/run.ts";
import { boundTrip } from "../bounds/bounds.ts";
import { loopIn } from "../bounds/loops.ts";
import { type Leg, preflight } from "../preflight.ts";
import { type Survey, tripEvent } from "./survey.ts";
import type { Chain } from "./types.ts";

const ENQUEUED = "delegation_enqueued";
const LOOP_WARNING = "delegation_loop_warning";

/** A set is admitted whole or not at all, and only once: the decision is an event. */
export function admit(
  survey: Survey,
  chain: Chain,
  coordinator: AgentJob,
  set: Delegation[],
): { legs: Leg[] } | { fault: string } | undefined {
  const id = `set:${coordinator.id}`;
  const event = (kind: string, message: string): RunEvent => ({ id, kind, message, job: coordinator.id });
  const checked = preflight(set, survey.plan);
  const loop = loopIn(chain, coordinator, set);

  const decided = survey.decision(id, (committed) => {
    // The continuation is counted from the start, so that only the finalize job can exceed the bound.
    const jobs = committed + countJobs(set) + 1;
    const trip = boundTrip(survey, { coordinator, jobs, width: set.length });
    if (trip) return trip;

    if (loop) {
      const wasWarned = [...survey.events.values()].some(({ kind }) => kind === LOOP_WARNING);
      return wasWarned
        ? tripEvent("delegation_loop_detected", loop, coordinator.id)
        : event(LOOP_WARNING, loop);
    }
    if ("faults" in checked) return event("delegation_preflight_failed", checked.faults.join("\n"));
    return event(ENQUEUED, `${coordinator.name} delegated ${set.map((leg) => leg.id).join(", ")}.`);
  });

  if (!decided) return undefined;
  return decided.kind === ENQUEUED && "legs" in checked ? checked : { fault: decided.message };
}

/** Whether the bounds leave room for one more job that a person's word calls for. */
export function admitOne(survey: Survey, coordinator: AgentJob, event: RunEvent): boolean {
  const decide = (committed: number): RunEvent =>
    boundTrip(survey, { coordinator, jobs: committed + 1, width: 0 }) ?? event;
  return survey.decision(event.id, decide) !== undefined;
}

function countJobs(set: Delegation[]): number {
  return new Set(set.map(({ id, fingerprint }) => (fingerprint ? `=${fingerprint}` : id))).size;
}
