import prettyMs from "pretty-ms";
import { parseDuration } from "../../../base/time.ts";
import type { AgentJob } from "../../../engine/records/job-schema.ts";
import type { RunEvent } from "../../../engine/records/run.ts";
import { countedCost, totalUsage } from "../../../engine/records/usage.ts";
import { type Survey, tripEvent } from "../tree/survey.ts";
import { workTime } from "./work-time.ts";

interface Request {
  coordinator: AgentJob;
  /** How many jobs of agents the tree would come to. */
  jobs: number;
  width: number;
}

/** The first bound that stands against a request, in the documented order. */
export function boundTrip(survey: Survey, request: Request): RunEvent | undefined {
  const { id } = request.coordinator;
  return (
    killTrip(survey, id) ??
    depthTrip(survey, request) ??
    jobsTrip(survey, request) ??
    spendingTrip(survey, id) ??
    widthTrip(survey, request)
  );
}

export function killTrip({ run }: Survey, job: string): RunEvent | undefined {
  return run.killed ? tripEvent("delegation_killed", "A person killed the tree.", job) : undefined;
}

function depthTrip({ plan }: Survey, { coordinator }: Request): RunEvent | undefined {
  const { depth = 0, name, id } = coordinator;
  if (depth < plan.bounds.depth) return undefined;
  const message = `${name} asked for more work at depth ${depth}, and the bound is ${plan.bounds.depth}.`;
  return tripEvent("delegation_depth_exceeded", message, id);
}

function jobsTrip({ plan }: Survey, { coordinator, jobs }: Request): RunEvent | undefined {
  if (jobs <= plan.bounds.jobs) return undefined;
  const message = `The tree would come to ${jobs} jobs, and the bound is ${plan.bounds.jobs}.`;
  return tripEvent("delegation_budget_exceeded", message, coordinator.id);
}

function widthTrip({ plan }: Survey, { coordinator, width }: Request): RunEvent | undefined {
  if (width <= plan.bounds.width) return undefined;
  const message = `${coordinator.name} gave ${width} delegations at once, and the bound is ${plan.bounds.width}.`;
  return tripEvent("delegation_width_exceeded", message, coordinator.id);
}

/** Time, tokens and dollars. Usage that nobody reported cannot count. */
export function spendingTrip({ jobs, plan }: Survey, job: string | undefined): RunEvent | undefined {
  const { time, tokens = Infinity, cost = Infinity } = plan.bounds;
  const { input_tokens = 0, output_tokens = 0 } = totalUsage(jobs.values());
  const { spent } = countedCost(jobs.values());
  const worked = workTime([...jobs.values()]);
  const used = input_tokens + output_tokens;
  const trip = (kind: string, spent: string, bound: string | number): RunEvent =>
    tripEvent(kind, `The tree has ${spent}, and the bound is ${bound}.`, job);

  if (worked >= parseDuration(time))
    return trip("delegation_walltime_exceeded", `worked for ${prettyMs(worked)}`, time);
  if (used >= tokens) return trip("delegation_cost_exceeded", `used ${used} tokens`, tokens);
  if (spent >= cost)
    return trip("delegation_cost_usd_exceeded", `cost $${Number(spent.toFixed(4))}`, `$${cost}`);
  return undefined;
}
