import type { Step } from "../../engine/flow.ts";
import { isAgentJob } from "../../engine/records/agent-job.ts";
import { isOver } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Run, RunEvent } from "../../engine/records/run.ts";
import { followChain } from "./tree/chain.ts";
import { changeIn, checksOn } from "./tree/code.ts";
import { outcomeOf } from "./tree/conclusion.ts";
import { clearLeftovers, release } from "./tree/leftovers.ts";
import { Survey } from "./tree/survey.ts";
import type { Growth, TreeOutcome, TreePlan } from "./tree-outcome.ts";

/**
 * What comes next in a delegation tree, or how it ended. It is pure, and every key and event id derives from
 * its cause, so any runner gives the same steps. In a story: `script.follow((run, jobs) => growTree(…))`.
 */
export function growTree(run: Run, jobs: ReadonlyMap<string, Job>, plan: TreePlan): Growth {
  const events = new Map<string, RunEvent>((run.events ?? []).map((event) => [event.id, event]));
  const decided: Step[] = [];

  // One decision bears on the next, so the tree is walked again after each.
  for (;;) {
    const survey = new Survey(run, jobs, plan, events);
    const outcome = walk(survey);
    const decision = survey.wishes.find((wish) => "decide" in wish);
    if (!decision) return growthOf(survey, decided, outcome);

    const event = decision.decide(committedJobs(survey));
    events.set(event.id, event);
    decided.push({ event });
  }
}

function walk(survey: Survey): TreeOutcome | undefined {
  const top = followChain(survey, survey.plan.first, { isTop: true, commit: survey.plan.start });
  clearLeftovers(survey);
  if (top.state === "open") return undefined;

  if (top.carrier && !changeIn(survey, top)) release(survey, top.carrier, true);
  const checks = top.state === "done" || top.state === "finalized" ? checksOn(survey, top) : [];
  return checks && outcomeOf(survey, top, checks);
}

/** Agents' jobs that are on record, about to be, or promised to a set that was admitted. */
function committedJobs({ jobs, wishes }: Survey): number {
  const made = [...jobs.values(), ...wishes.flatMap((wish) => ("add" in wish ? [wish.add] : []))];
  const reserved = wishes.reduce((sum, wish) => sum + ("reserve" in wish ? wish.reserve : 0), 0);
  return made.filter(isAgentJob).length + reserved;
}

function growthOf(survey: Survey, decided: Step[], outcome: TreeOutcome | undefined): Growth {
  const steps = [...decided, ...survey.wishes.filter((wish) => "add" in wish || "event" in wish)];
  // A run that ends stops its jobs, so it neither pauses nor ends while one is at work.
  // That goes for one that the walk no longer comes to, such as a merge that a later ruling has overtaken.
  const grown = [...survey.jobs.values()].filter(({ parent }) => parent !== undefined);
  if (steps.length > 0 || ![...survey.seen, ...grown].every(isOver)) return { steps };
  if (outcome) return { outcome };

  const paused = survey.wishes.find((wish) => "pause" in wish);
  return { steps: paused ? [{ event: paused.request }, { end: paused.pause }] : [] };
}
