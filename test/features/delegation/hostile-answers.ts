import fc from "fast-check";
import { expect } from "vitest";

/** Whoever plays an answer puts a number of the job's own here, so that no two sets look alike. */
export const FRESH = "@fresh@";

export const BOUND_EVENTS = [
  "delegation_killed",
  "delegation_depth_exceeded",
  "delegation_budget_exceeded",
  "delegation_walltime_exceeded",
  "delegation_cost_exceeded",
  "delegation_cost_usd_exceeded",
  "delegation_width_exceeded",
  "delegation_loop_detected",
  "verify_replan_exhausted",
];

export const say = (fields) =>
  JSON.stringify({ decision: "implemented", summary: `Turn ${FRESH}`, ...fields });
export const leg = (id, fields = {}) => ({
  id,
  action: "ask",
  prompt: `Look at ${FRESH}`,
  ...(fields.agent ? {} : { ephemeral: { runtime: "worker" } }),
  ...fields,
});
const delegate = (...delegations) => say({ delegations, changes_made: [FRESH] });

export const HOSTILE = {
  endless: delegate(leg("a"), leg("b", { deps: ["a"] })),
  writing: delegate(leg("a", { action: "implement" }), leg("b", { action: "review", deps: ["a"] })),
  nesting: delegate(leg("a", { agent: "boss" }), leg("b", { agent: "boss" })),
  verifying: delegate(leg("a", { action: "review", synthesis_rule: "verify" })),
  tick: delegate(leg("a", { prompt: "Tick" })),
  tock: delegate(leg("a", { prompt: "Tock" })),
  wide: delegate(...Array.from({ length: 17 }, (_, id) => leg(`w${id}`))),
  cyclic: delegate(leg("a", { deps: ["b"] }), leg("b", { deps: ["a"] })),
  malformed: delegate(leg("a")).slice(0, -9),
  greedy: delegate(
    leg("a", {
      action: "implement",
      ephemeral: { runtime: "worker", autonomy_policy: "danger-full-access" },
    }),
  ),
  shell: delegate(leg("a", { ephemeral: { runtime: "sh" } })),
  unknown: delegate(leg(`a${FRESH}`, { agent: "ghost" })),
};

const sometimes = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

/** The ids are those that a tree might use for jobs of its own, or confuse with one another. */
const IDS = ["a", "a-b", "a.b", "a_b", "b", "continue", "finalize", "c1", "check", "1", "x".repeat(64)];

const soundSets = fc
  .uniqueArray(
    fc.record({
      id: fc.constantFrom(...IDS),
      action: fc.constantFrom("ask", "review", "implement"),
      agent: sometimes(fc.constantFrom("boss", "worker")),
      deps: fc.uniqueArray(fc.nat(3), { maxLength: 2 }),
      twin: fc.boolean(),
      retry: sometimes(fc.nat(1)),
      failure_policy: sometimes(fc.constantFrom("block_parent", "continue", "escalate", "escalate_human")),
      synthesis_rule: sometimes(fc.constantFrom("summary", "vote", "quorum", "verify")),
    }),
    { minLength: 1, maxLength: 4, selector: ({ id }) => id },
  )
  .map((drafts) =>
    drafts.map(({ id, deps, twin, ...fields }, index) =>
      leg(id, {
        ...fields,
        deps: deps.filter((dep) => dep < index).map((dep) => drafts[dep].id),
        fingerprint: twin ? fields.action : undefined,
        quorum: fields.synthesis_rule === "quorum" ? 1 : undefined,
      }),
    ),
  );

const QUESTION = say({ decision: "blocked", human_questions: [{ id: "q", prompt: "Which?" }] });

export const coordinatorAnswers = fc.array(
  fc.oneof(
    { weight: 8, arbitrary: soundSets.map((set) => delegate(...set)) },
    { weight: 5, arbitrary: fc.constantFrom(...Object.values(HOSTILE)) },
    { weight: 1, arbitrary: fc.constantFrom(QUESTION, say({ decision: "approved" }), "Done.") },
  ),
  { minLength: 1, maxLength: 4 },
);

/** Workers try to delegate too. An empty answer stands for a program that fails. */
export const workerAnswers = fc.array(
  fc.oneof(
    { weight: 6, arbitrary: fc.constant(say({ decision: "approved", changes_made: [FRESH] })) },
    { weight: 2, arbitrary: fc.constant(say({ decision: "approved", delegations: [leg("z")] })) },
    fc.constantFrom("changes_requested", "blocked", "failed").map((decision) => say({ decision })),
    fc.constantFrom("", QUESTION),
  ),
  { minLength: 1, maxLength: 4 },
);

/** What must hold of the records of any tree that has ended. */
export function expectEndedWithinBounds(root, jobs, bounds) {
  const agents = jobs.filter(({ agent }) => agent);
  const byId = new Map(agents.map((job) => [job.id, job]));
  const childrenOf = (parent) => agents.filter((job) => job.parent === parent.id);
  const depthOf = (job) => (byId.has(job.parent) ? 1 + depthOf(byId.get(job.parent)) : 0);
  const kinds = (root.events ?? []).map(({ kind }) => kind);
  const count = (kind) => kinds.filter((each) => each === kind).length;

  expect(root.end?.outcome).toMatch(/^(done|ready|failed)$/);
  expect(ids(jobs.filter(({ state }) => /^(ready|running|waiting)$/.test(state)))).toEqual([]);

  const finalizes = agents.filter(isFinalize);
  const ordinary = agents.filter((job) => !isFinalize(job));
  expect(ordinary.length).toBeLessThanOrEqual(bounds.jobs);
  expect(Math.max(...ordinary.map(depthOf))).toBeLessThanOrEqual(bounds.depth);

  const breaches = agents.flatMap((job) => {
    const children = childrenOf(job);
    const legs = children.filter((child) => !isContinuation(child));
    const rules = {
      "too wide": new Set(legs.map(({ name }) => name)).size > bounds.width,
      "continued twice": children.filter(isContinuation).length > 1,
      "full autonomy": job.autonomy === "full",
      "unknown agent": job.agent !== "boss" && job.agent !== "worker",
      "an ephemeral worker delegates": job.ephemeral && legs.length > 0,
      "the last turn delegates": isFinalize(job) && children.length > 0,
    };
    return Object.keys(rules).flatMap((rule) => (rules[rule] ? `${job.id}: ${rule}` : []));
  });
  expect(breaches).toEqual([]);

  // No set is left without its continuation, unless the tree ends on a blocked or failed job.
  if (root.end.outcome !== "failed") {
    const chain = agents.filter(({ delegation }) => !delegation);
    const unanswered = chain.filter(
      (job) => job.result?.delegations && !childrenOf(job).some(isContinuation),
    );
    expect(ids(unanswered)).toEqual([]);
  }

  expect(BOUND_EVENTS.filter((kind) => count(kind) > 1)).toEqual([]);
  expect(finalizes.length).toBeLessThanOrEqual(1);
  expect(count("delegation_finalize_enqueued")).toBe(finalizes.length);
  if (BOUND_EVENTS.some(count)) expect(finalizes).toHaveLength(1);
}

const ids = (jobs) => jobs.map(({ id }) => id);
const isFinalize = ({ continuation }) => continuation === "finalize";
const isContinuation = ({ continuation }) => continuation !== undefined;
