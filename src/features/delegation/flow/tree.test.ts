import { describe, expect, test } from "vitest";
import { DEFAULT_BOUNDS } from "../../../desk/settings.ts";
import { settledJobs } from "../../../engine/records/subtrees.ts";
import { growTree } from "./tree.ts";

const MINUTE = 60_000;
const roster = ["a", "b"].map((name) => ({
  name,
  portfolio: name,
  runtime: "command",
  registered: false,
  capabilities: ["ask", "review", "implement"],
  autonomy: "full",
}));

const leg = (id, more = {}) => ({ id, action: "ask", prompt: `Do ${id}`, agent: "b", ...more });
const writer = (id, more = {}) =>
  leg(id, { action: "implement", agent: undefined, ephemeral: { runtime: "b" }, ...more });
const verify = (deps, more = {}) =>
  leg("verify", { action: "review", deps, synthesis_rule: "verify", ...more });
const says = (decision, more = {}) => ({ decision, ...more });
const gives = (...delegations) => says("approved", { delegations });
const fresh = (_job, count) => gives(leg(`new${count}`));

/**
 * A tree on records in memory. `script` has the results of the jobs by name, `lead` for the coordinator's:
 * a list in turn, or a function. `error` fails a job, `hang` leaves it running, and the rest approve.
 */
function tree(script, { bounds = {}, usage = undefined, ...options } = {}) {
  const root = { id: "run", title: "Goal", site: { worktrees: "/w" }, events: [], answers: [] };
  const jobs = new Map();
  const counts = new Map();
  const plan = {
    goal: "Goal",
    roster,
    autonomy: "edit",
    start: "start",
    code: { target: "main", checks: ["test"], protect: [], allow: [] },
    bounds: { ...DEFAULT_BOUNDS, ...bounds },
    first: { key: "lead", name: "lead", action: "ask", agent: "a", delegates: true, prompt: ["Goal"] },
    ...options,
  };
  let clock = 0;
  const at = () => new Date(clock).toISOString();

  function finish(job) {
    const name = job.agent && !job.delegation ? "lead" : job.name;
    const count = counts.get(name) ?? 0;
    counts.set(name, count + 1);
    const given = typeof script[name] === "function" ? script[name](job, count) : script[name]?.[count];
    if (job.action === "implement") job.place = { kind: "branch", ...job.code.write };
    job.state = "running";
    if (given === "hang") return;

    job.started_at = at();
    clock += MINUTE;
    Object.assign(job, { ended_at: at(), attempts: [{ agent: job.agent, usage }] });
    if (given === "error") return Object.assign(job, { state: "failed", failure: { message: "It broke." } });

    const delivery = job.code?.write && { commit: `${clock}`, tree: `${clock}`, files: [{ path: name }] };
    Object.assign(job, {
      state: "done",
      result: { decision: "approved", exit_status: 0, delivery, ...given },
    });
  }

  const named = (name) => [...jobs.values()].filter((job) => job.name === name);
  return {
    root,
    jobs,
    named,
    names: () => [...jobs.values()].map(({ name }) => name).join(" "),
    kinds: () => root.events.map(({ kind }) => kind).filter((kind) => kind !== "delegation_enqueued"),
    promptOf: (name) => JSON.stringify(named(name).at(-1).prompt),
    answer({ question }, verb, text = "", after = MINUTE) {
      clock += after;
      root.answers.push({ question, verb, text, at: at() });
    },
    /** Applies one step at a time, as a runner would that is killed after each. */
    run() {
      for (let steps = 0; steps < 1000; steps++) {
        const progress = growTree(root, jobs, plan);
        if (progress.outcome) return progress.outcome;

        const step = progress.steps.find(({ event }) => !root.events.some(({ id }) => id === event?.id));
        const ready = [...jobs.values()].find(({ state }) => state === "ready");
        if (step?.end) return { state: "paused", ...step.end };
        if (step?.event) root.events.push({ ...step.event, at: at() });
        else if (step) {
          const id = `run.${step.add.key}`;
          expect(jobs.has(id)).toBe(false);
          jobs.set(id, { needs: [], ...step.add, id, state: "ready", attempts: [] });
        } else if (ready) finish(ready);
        else return { state: "waiting" };
      }
      throw new Error("The tree does not end.");
    },
  };
}

describe("delegations", () => {
  test("legs get their settings, artifacts and dependencies' results, and one continuation gets all", () => {
    const set = [
      leg("y", { deps: ["x"], timeout: "5m", retry: 2, model: "small", artifacts: ["plan"] }),
      leg("x"),
    ];
    const t = tree({ lead: [{ ...gives(...set), artifact_body: "THE PLAN" }] });
    expect(t.run().state).toBe("done");
    expect(t.names()).toBe("lead x y continue");

    const [x, y] = [...t.named("x"), ...t.named("y")];
    expect(y).toMatchObject({ needs: [x.id], timeout: "5m", retry: 2, model: "small", parent: "run.lead" });
    expect(y.prompt).toContainEqual({ result: x.id });
    expect(t.promptOf("y")).toContain("THE PLAN");
    expect(t.promptOf("x")).not.toContain("THE PLAN");
    expect(t.named("continue")[0].prompt).toEqual(
      expect.arrayContaining([{ result: x.id }, { result: y.id }]),
    );
  });

  test.each([
    [
      "twins run once",
      {
        lead: [
          gives(leg("x", { fingerprint: "f" }), leg("y", { fingerprint: "f" }), leg("z", { deps: ["y"] })),
        ],
      },
      "lead x z continue",
    ],
    [
      "a dependant waits for a whole subtree",
      { lead: [gives(leg("x"), leg("y", { deps: ["x"] }))], x: [gives(leg("sub"))] },
      "lead x sub x y continue",
    ],
    [
      "one unknown agent stops the set",
      { lead: [gives(leg("x"), leg("y", { agent: "who" }))] },
      "lead correct",
    ],
    [
      "an ephemeral is a leaf",
      { lead: [gives(writer("x"))], x: [gives(leg("sub"))] },
      "lead x merge check continue",
    ],
  ])("%s", (_, script, names) => {
    const t = tree(script);
    expect([t.run().state, t.names()]).toEqual(["done", names]);
  });

  test("a failed ephemeral writer loses its worktree and branch, and is not run again on a resume", () => {
    const t = tree({ lead: [gives(writer("x", { failure_policy: "continue" }))], x: ["error"] });
    expect(t.run().code).toBeUndefined();
    const [{ id, place }] = t.named("x");
    expect(t.named("release")).toMatchObject([{ place, code: { prune: [place.branch] } }]);
    expect([...settledJobs(t.root, [...t.jobs.values()])]).toEqual([id]);
  });
});

describe("policies", () => {
  test.each([
    [undefined, "error", "blocked", "lead x other"],
    ["block_parent", says("blocked"), "blocked", "lead x other"],
    ["block_parent", says("changes_requested"), "done", "lead x other after later continue"],
    ["continue", "error", "done", "lead x other later continue"],
    ["escalate", "error", "done", "lead x other continue"],
    ["escalate_human", "error", "paused", "lead x other"],
  ])("%s on %j is %s", (failure_policy, result, state, names) => {
    const waiting = [leg("after", { deps: ["x"] }), leg("later", { deps: ["other"] })];
    const t = tree({ lead: [gives(leg("x", { failure_policy }), leg("other"), ...waiting)], x: [result] });
    expect([t.run().state, t.names()]).toEqual([state, names]);
  });

  test("an escalation does not wait for a reader, but the tree's end does", () => {
    const set = gives(leg("slow"), leg("x", { failure_policy: "escalate" }));
    const t = tree({ lead: [set], slow: ["hang"], x: ["error"] });
    expect([t.run().state, t.names()]).toEqual(["waiting", "lead slow x continue"]);
  });

  test.each([
    [{ synthesis_rule: "summary" }, "changes_requested", "done"],
    [{ synthesis_rule: "vote" }, "implemented", "done"],
    [{ synthesis_rule: "vote" }, "changes_requested", "blocked"],
    [{ synthesis_rule: "vote" }, "skipped", "blocked"],
    [{ synthesis_rule: "quorum", quorum: 2 }, "changes_requested", "done"],
    [{ synthesis_rule: "quorum", quorum: 3 }, "changes_requested", "blocked"],
  ])("%j with one %s of three is %s", (rule, decision, state) => {
    const t = tree({ lead: [gives(leg("x", rule), leg("y"), leg("z"))], z: [says(decision)] });
    expect(t.run().state).toBe(state);
  });

  test("a verify that keeps failing gets two new plans and then the finalize", () => {
    const t = tree({
      lead: (_job, count) => gives(writer(`w${count}`), verify([`w${count}`])),
      verify: () => says("changes_requested"),
    });
    expect(t.run()).toMatchObject({ state: "finalized", objection: expect.stringContaining("did not pass") });
    expect(t.kinds().slice(0, 3)).toEqual([
      "verify_replan_warning",
      "verify_replan_warning",
      "verify_replan_exhausted",
    ]);
    expect(t.named("verify")[0].autonomy).toBe("edit");
  });

  test.each([
    ["the coordinator's word", says("implemented"), true],
    ["a second verify of the same work", gives(verify([])), true],
    ["a repair that nobody verifies", gives(writer("fix")), true],
    ["a verified repair", gives(writer("fix"), verify(["fix"])), false],
  ])("a failed verify after %s", (_, second, stands) => {
    const t = tree({
      lead: [gives(writer("w"), verify(["w"])), second],
      verify: [says("changes_requested")],
    });
    expect(t.run().objection !== undefined).toBe(stands);
  });

  test("a red check is told to the continuation, and stands whatever it says", () => {
    const t = tree({
      lead: [gives(writer("w")), says("implemented")],
      check: [{ exit_status: 1, output: "BOOM" }],
    });
    expect(t.run().objection).toContain("`test` exited");
    expect(t.promptOf("continue")).toContain("BOOM");
  });

  test("a conflict blocks the parent", () => {
    const t = tree({ lead: [gives(writer("v"), writer("w"))], merge: ["error"] });
    expect([t.run().state, t.names()]).toEqual(["blocked", "lead v w merge"]);
  });

  test.each([
    ["retry", MINUTE, "done", "lead x x continue", "delegation_retried"],
    ["retry", 600 * MINUTE, "done", "lead x x continue", "delegation_retried"],
    ["continue", MINUTE, "done", "lead x continue", undefined],
    ["abort", MINUTE, "finalized", "lead x finalize", "delegation_aborted"],
    ["retry", 1500 * MINUTE, "finalized", "lead x finalize", "delegation_escalation_expired"],
  ])("%s after %i ms of a pause is %s", (verb, after, state, names, kind) => {
    const t = tree({ lead: [gives(leg("x", { failure_policy: "escalate_human" }))], x: ["error"] });
    t.answer(t.run(), verb, "MY WORDS", after);
    expect([t.run().state, t.names(), t.kinds()[1]]).toEqual([state, names, kind]);
    if (state === "done") expect(t.promptOf(verb === "retry" ? "x" : "continue")).toContain("MY WORDS");
  });

  test("questions pause the tree, and their answer reaches a continuation", () => {
    const t = tree({ lead: [says("blocked", { human_questions: [{ id: "db", prompt: "Which?" }] })] });
    const pause = t.run();
    expect(pause).toMatchObject({ needs_answer: true, reason: "a asks:\ndb: Which?" });
    t.answer(pause, "answer", "db: sqlite");
    expect([t.run().state, t.names()]).toEqual(["done", "lead answer"]);
    expect(t.promptOf("answer")).toContain("db: sqlite");
  });
});

describe("bounds", () => {
  const busy = new Proxy({ lead: fresh }, { get: (own, name) => own[name] ?? [{ changes_made: [name] }] });
  const either = (_job, count) => gives(leg(count % 2 ? "x" : "y"));
  const wide = () => gives(leg("x"), leg("y"), leg("z"));

  test.each([
    ["depth_exceeded", busy, {}, 18],
    [
      "depth_exceeded",
      { lead: () => gives(leg("x")), x: () => gives(leg("x")) },
      { bounds: { depth: 3 } },
      5,
    ],
    ["budget_exceeded", busy, { bounds: { jobs: 6 } }, 6],
    ["budget_exceeded", { lead: wide, x: wide, y: wide, z: wide }, { bounds: { jobs: 12 } }, 11],
    ["walltime_exceeded", busy, { bounds: { time: "3m" } }, 4],
    ["cost_exceeded", busy, { bounds: { tokens: 25 }, usage: { input_tokens: 6, output_tokens: 4 } }, 4],
    ["cost_usd_exceeded", busy, { bounds: { cost: 1 }, usage: { cost_usd: 0.4 } }, 4],
    ["width_exceeded", { lead: wide }, { bounds: { width: 2 } }, 2],
    ["loop_detected", { lead: either }, {}, 7],
    ["loop_detected", { lead: fresh }, {}, 11],
  ])("%s ends in one finalize (case %#)", (kind, script, options, most) => {
    const t = tree(script, options);
    expect(t.run().state).toBe("finalized");
    expect(t.kinds()).toEqual([
      ...(kind === "loop_detected" ? ["delegation_loop_warning"] : []),
      `delegation_${kind}`,
      "delegation_finalize_enqueued",
      "delegation_finalized",
    ]);
    expect(t.named("finalize").map(({ delegates }) => delegates)).toEqual([undefined]);
    expect(t.jobs.size).toBeLessThanOrEqual(most);
  });

  test("a kill lets running legs finish, and starts no other", () => {
    const t = tree({ lead: [gives(leg("x"), leg("y", { deps: ["x"] }))], x: ["hang"] });
    t.run();
    t.root.killed = "now";
    expect([t.run().state, t.kinds()]).toEqual(["waiting", ["delegation_killed"]]);

    Object.assign(t.named("x")[0], { state: "done", result: {} });
    expect([t.run().state, t.names()]).toEqual(["finalized", "lead x finalize"]);
  });
});
