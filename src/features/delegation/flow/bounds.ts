import prettyMs from "pretty-ms";
import type { Delegation } from "../../../agents/delegation.ts";
import { parseDuration } from "../../../base/time.ts";
import type { AgentJob, Job } from "../../../engine/records/job-schema.ts";
import type { RunEvent } from "../../../engine/records/run.ts";
import { countedCost, totalUsage } from "../../../engine/records/usage.ts";
import { type Leg, preflight } from "./preflight.ts";
import type { Chain, LegRun } from "./tree-types.ts";
import { cutoffEvent, type TreeWalk } from "./walk.ts";

const ENQUEUED = "delegation_enqueued";
const LOOP_WARNING = "delegation_loop_warning";

const REMEMBERED_SETS = 3;
/** One generation, and two in a row that repeat it. */
const IDLE_GENERATIONS = 3;

/** A set is admitted whole or not at all, and only once: the decision is an event. */
export function admitSet(
  walk: TreeWalk,
  chain: Chain,
  coordinator: AgentJob,
  set: Delegation[],
): { legs: Leg[] } | { fault: string } | undefined {
  const id = `set:${coordinator.id}`;
  const event = (kind: string, message: string): RunEvent => ({ id, kind, message, job: coordinator.id });
  const checked = preflight(set, walk.plan);
  const loop = loopIn(chain, coordinator, set);

  const decided = walk.decision(id, (committed) => {
    // The continuation is counted from the start, so that only the finalize job can exceed the bound.
    const jobs = committed + countJobs(set) + 1;
    const cutoff = boundCutoff(walk, { coordinator, jobs, width: set.length });
    if (cutoff) return cutoff;

    if (loop) {
      const wasWarned = [...walk.events.values()].some(({ kind }) => kind === LOOP_WARNING);
      return wasWarned
        ? cutoffEvent("delegation_loop_detected", loop, coordinator.id)
        : event(LOOP_WARNING, loop);
    }
    if ("faults" in checked) return event("delegation_preflight_failed", checked.faults.join("\n"));
    return event(ENQUEUED, `${coordinator.name} delegated ${set.map((leg) => leg.id).join(", ")}.`);
  });

  if (!decided) return undefined;
  return decided.kind === ENQUEUED && "legs" in checked ? checked : { fault: decided.message };
}

/** Whether the bounds leave room for one more job that a person's word calls for. */
export function admitOne(walk: TreeWalk, coordinator: AgentJob, event: RunEvent): boolean {
  const decide = (committed: number): RunEvent =>
    boundCutoff(walk, { coordinator, jobs: committed + 1, width: 0 }) ?? event;
  return walk.decision(event.id, decide) !== undefined;
}

function countJobs(set: Delegation[]): number {
  return new Set(set.map(({ id, fingerprint }) => (fingerprint ? `=${fingerprint}` : id))).size;
}

interface BoundedRequest {
  coordinator: AgentJob;
  /** How many jobs of agents the tree would come to. */
  jobs: number;
  width: number;
}

/** The first bound that stands against a request, in the documented order. */
function boundCutoff(walk: TreeWalk, { coordinator, jobs, width }: BoundedRequest): RunEvent | undefined {
  const { id, name, depth = 0 } = coordinator;
  const { bounds } = walk.plan;
  const over = (isOver: boolean, kind: string, fact: string, bound: number): RunEvent | undefined =>
    isOver ? cutoffEvent(kind, `${fact}, and the bound is ${bound}.`, id) : undefined;

  return (
    killCutoff(walk, id) ??
    over(
      depth >= bounds.depth,
      "delegation_depth_exceeded",
      `${name} asked for more work at depth ${depth}`,
      bounds.depth,
    ) ??
    over(
      jobs > bounds.jobs,
      "delegation_budget_exceeded",
      `The tree would come to ${jobs} jobs`,
      bounds.jobs,
    ) ??
    spendingCutoff(walk, id) ??
    over(
      width > bounds.width,
      "delegation_width_exceeded",
      `${name} gave ${width} delegations at once`,
      bounds.width,
    )
  );
}

export function killCutoff({ run }: TreeWalk, job: string): RunEvent | undefined {
  return run.killed ? cutoffEvent("delegation_killed", "A person killed the tree.", job) : undefined;
}

/** Time, tokens and dollars. Usage that nobody reported cannot count. */
export function spendingCutoff({ jobs, plan }: TreeWalk, job: string | undefined): RunEvent | undefined {
  const { time, tokens = Infinity, cost = Infinity } = plan.bounds;
  const { input_tokens = 0, output_tokens = 0 } = totalUsage(jobs.values());
  const { spent, estimated } = countedCost(jobs.values());
  const worked = workTime([...jobs.values()]);
  const used = input_tokens + output_tokens;
  const cutoff = (kind: string, spent: string, bound: string | number): RunEvent =>
    cutoffEvent(kind, `The tree has ${spent}, and the bound is ${bound}.`, job);

  if (worked >= parseDuration(time))
    return cutoff("delegation_walltime_exceeded", `worked for ${prettyMs(worked)}`, time);
  if (used >= tokens) return cutoff("delegation_cost_exceeded", `used ${used} tokens`, tokens);
  if (spent >= cost) {
    const kind = estimated > 0 ? "estimated cost" : "cost";
    return cutoff("delegation_cost_usd_exceeded", `${kind} $${Number(spent.toFixed(4))}`, `$${cost}`);
  }
  return undefined;
}

type Timed = Pick<Job, "started_at" | "ended_at">;

/** For how many milliseconds any job was under way. No job is during a pause, so pauses do not count. */
function workTime(jobs: Job[]): number {
  const spans = jobs
    .flatMap(stretchesOf)
    .flatMap(({ started_at, ended_at }) =>
      started_at && ended_at ? [{ start: Date.parse(started_at), end: Date.parse(ended_at) }] : [],
    )
    .sort((a, b) => a.start - b.start);

  let total = 0;
  let reached = -Infinity;
  for (const { start, end } of spans) {
    total += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return total;
}

/** An interrupted attempt is closed only when the run is resumed, which may be days later. */
function stretchesOf(job: Job): Timed[] {
  const unbroken = job.attempts.filter(({ failure }) => failure?.kind !== "interrupted");
  return unbroken.length < job.attempts.length ? unbroken : [job, ...unbroken];
}

/** Why a coordinator that asks for `set` is going round in circles, if it is. */
function loopIn({ asked, generations }: Chain, coordinator: AgentJob, set: Delegation[]): string | undefined {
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
