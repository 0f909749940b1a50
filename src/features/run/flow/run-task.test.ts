import fc from "fast-check";
import { expect, test } from "vitest";
import { readPlan } from "./plan.ts";
import { taskFlow } from "./run-task.ts";

const runTask = taskFlow({});

const AT = "2026-01-01T00:00:00Z";
const MOST_RESUMES = 3;
const MOST_JOBS = 200;

const often = (usual, ...rare) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 3 }, fc.constantFrom(...rare));

/** How the next job turns out, whatever its action. */
const luck = fc.record({
  state: often("done", "done", "done", "failed"),
  driver: often("changes", "idles", "empties", "trespasses", "refused", "edits check", "blocked", "failed"),
  exit: often(0, 0, 1, 127),
  verdict: often("approved", "changes_requested", "blocked"),
  merge: often("same", "moved", "conflict"),
  landing: often("moved", "stale", "blocked"),
});

const policy = fc.record({
  rounds: fc.integer({ min: 1, max: 4 }),
  merge: fc.boolean(),
  reviewers: fc.subarray(["b", "c"]),
  checks: fc.subarray(["test", "lint"], { minLength: 1 }),
});

function runWith({ checks, ...chosen }) {
  const place = {
    kind: "branch",
    branch: "work",
    worktree: "/w",
    start: "base",
    target: "main",
    message: "Fix",
    checks,
  };
  const options = {
    begin: "implement",
    claim: { seats: [], assignee: "driver@shop", run: { target: "main" } },
    brief: { title: "Fix", criteria: ["It works"] },
    place,
    portfolio: ["a", "b", "c"],
    driver: "a",
    protect: ["ci/**"],
    allow: [],
    timeout: "1m",
    history: { writers: [], guidance: [] },
    ...chosen,
  };
  return { id: "run", project: "shop", task: "fix", answers: [], options };
}

function turnOf({ driver }, last, commit) {
  const path = driver === "trespasses" ? "ci/job" : "a.js";
  const changed = {
    commit,
    tree: `tree-${commit}`,
    base: "base",
    files: driver === "empties" ? [] : [{ path, status: "modified", added: 1, removed: 0 }],
    check_changes: driver === "edits check" ? ["test.sh"] : [],
    refusal: driver === "refused" ? "No." : undefined,
  };
  const decision = driver === "blocked" || driver === "failed" ? driver : undefined;
  return { decision, delivery: driver === "idles" && last ? last : changed };
}

function resultOf({ action, landing }, luck, last, commit) {
  if (landing?.red) return { landing: luck.landing === "stale" ? "stale" : "returned" };
  if (action === "implement") return turnOf(luck, last, commit);
  if (action === "check") return { exit_status: luck.exit, output: "", log: "" };
  if (action === "review") return { decision: luck.verdict };
  if (action === "land")
    return { landing: luck.landing, commit: landing.merged.commit, summary: "In the way." };
  if (action !== "merge") return {};
  if (luck.merge === "conflict") return { onto: "tip", conflicts: ["a.js"] };
  return { onto: "tip", commit, tree: luck.merge === "same" ? last.tree : "another" };
}

/** Plays the runner, and a person who resumes a few times. Gives the jobs and each ending with its moment. */
function play(root, lucks) {
  const jobs = new Map();
  const endings = [];
  let delivery: unknown;

  while (jobs.size < MOST_JOBS) {
    const steps = runTask(root, jobs);
    expect(runTask(root, jobs)).toEqual(steps);

    for (const { add } of steps.filter((step) => step.add)) {
      const next = lucks.next().value;
      const id = `run.${add.key}`;
      const result = next.state === "done" ? resultOf(add, next, delivery, `c${jobs.size}`) : undefined;
      jobs.set(id, {
        ...add,
        id,
        state: next.state,
        result,
        created_at: AT,
        attempts: [{ agent: add.agent }],
      });
      delivery = result?.delivery ?? delivery;
    }

    const end = steps.at(-1).end;
    if (!end) continue;
    endings.push({ ...end, turns: [...jobs.values()].filter(({ action }) => action === "implement").length });
    if (!end.question || root.answers.length === MOST_RESUMES) break;
    root.answers.push({ question: end.question, text: "" });
  }
  return { jobs: [...jobs.values()], endings, delivery };
}

function expectEarned(jobs, delivery, { checks, reviewers }) {
  const on = (commit, action) => jobs.filter((job) => job.action === action && job.place.commit === commit);
  const expectGreen = (commit) => {
    for (const check of checks) {
      expect(on(commit, "check").findLast(({ command }) => command === check)?.result.exit_status).toBe(0);
    }
  };

  expectGreen(delivery.commit);
  expect(delivery).toMatchObject({ files: [{ path: "a.js" }], refusal: undefined });
  for (const reviewer of reviewers.length > 0 ? reviewers : ["b"]) {
    const verdict = on(delivery.commit, "review").findLast(({ agent }) => agent === reviewer);
    expect(verdict?.result.decision).toBe("approved");
  }

  const landed = jobs.find(({ result }) => result?.landing === "moved")?.landing;
  if (!landed) return;
  expect(landed).toMatchObject({ head: delivery.commit, check_changes: [] });
  const merge = jobs.find(({ result }) => result?.commit === landed.merged.commit);
  if (merge.result.tree !== delivery.tree) expectGreen(landed.merged.commit);
}

test.each([
  [undefined, 1, "failed"],
  [2, 9, "paused"],
])("in flow version %s, endless conflicts take %i turns of one round", (flow_version, turns, outcome) => {
  const usual = { state: "done", driver: "changes", exit: 0, verdict: "approved", merge: "conflict" };
  const root = runWith({ rounds: 1, merge: true, reviewers: [], checks: ["test"] });
  const noResumesLeft = Array(MOST_RESUMES).fill({ question: "none" });
  const { endings } = play(
    { ...root, flow_version, answers: noResumesLeft },
    { next: () => ({ value: usual }) },
  );
  expect(endings[0]).toMatchObject({
    outcome,
    turns,
    reason: expect.stringContaining("conflicts with main"),
  });
});

test("whatever jobs give, success takes green checks and approvals of that commit, within the rounds", () => {
  const outcomes = new Set();
  const property = fc.property(policy, fc.infiniteStream(fc.noBias(luck)), (chosen, lucks) => {
    const { jobs, endings, delivery } = play(runWith(chosen), lucks);
    const { outcome } = endings.at(-1);
    outcomes.add(outcome);

    expect(jobs.length).toBeLessThan(MOST_JOBS);
    if (outcome === "ready" || outcome === "merged") expectEarned(jobs, delivery, chosen);
    if (outcome === "merged") expect(jobs.at(-2).result.landing).toBe("moved");
    if (!chosen.merge) expect(jobs.filter(({ action }) => action === "land")).toEqual([]);

    // A person who resumes grants the rounds anew if they were spent, and else one turn.
    let allowed = chosen.rounds;
    for (const { turns, reason = "" } of endings) {
      expect(turns).toBeLessThanOrEqual(allowed);
      allowed += reason.startsWith("Not done after") ? chosen.rounds : 1;
    }
  });

  fc.assert(property, { seed: 20, numRuns: 200 });
  expect([...outcomes].sort()).toEqual(["failed", "merged", "paused", "ready"]);
});

test("whenever words come, the driver hears them for no round, then the reviewer, and the replay stays on its path", () => {
  const moments = fc.uniqueArray(fc.nat(14), { minLength: 1, maxLength: 4 });
  const usual = { driver: "changes", exit: 0, verdict: "approved", merge: "moved", landing: "moved" };

  const property = fc.property(moments, fc.boolean(), fc.boolean(), (speaksAt, merge, amends) => {
    const root = { ...runWith({ rounds: 1, merge, reviewers: [], checks: ["test"] }), steering: [] };
    const jobs = new Map();
    const lastOf = (wanted) => [...jobs.values()].findLast(({ action }) => action === wanted);
    const isOwed = () => root.steering.some(({ id }) => !lastOf("implement").briefed?.includes(id));

    let steps = runTask(root, jobs);
    for (; !steps.at(-1).end; steps = runTask(root, jobs)) {
      const { add } = steps.at(-1);
      expect(jobs.has(`run.${add.key}`) || jobs.size > 50).toBe(false);
      if (speaksAt.includes(jobs.size) && add.action !== "clear") {
        const text = `Word ${jobs.size}.`;
        root.steering.push({ id: text, text, amended: amends ? { title: text, criteria: [] } : undefined });
      }
      const last = lastOf("implement")?.result.delivery;
      const isHeld = add.action === "land" && isOwed();
      const result = isHeld ? { landing: "steered" } : resultOf(add, usual, last, `c${jobs.size}`);
      const id = `run.${add.key}`;
      jobs.set(id, { ...add, id, state: "done", result, created_at: AT, attempts: [{ agent: add.agent }] });
    }

    expect(steps.at(-1).end.outcome).toBe(merge ? "merged" : "ready");
    expect(isOwed()).toBe(false);
    expect(lastOf("review").place.commit).toBe(lastOf("implement").result.delivery.commit);
    for (const { text } of root.steering.slice(amends ? -1 : 0)) {
      expect(lastOf("review").prompt.join()).toContain(text);
    }
  });
  fc.assert(property, { seed: 21, numRuns: 100 });
});

test.each([
  ["Just do it.", { text: "Just do it.", assumptions: [], questions: [] }],
  [
    "## Plan\r\n1. Edit\r\n\r\n**Assumptions:**\r\n- One\r\n  more\r\n* Two\r\n## Open questions\r\nNone.\r\n## Risks\r\nFew",
    { text: "1. Edit\n\n## Risks\nFew", assumptions: ["One more", "Two"], questions: [] },
  ],
  [
    "```\n# Questions\n```\nQuestions:\n1. Why?",
    { text: "```\n# Questions\n```", assumptions: [], questions: ["Why?"] },
  ],
])("a plan is read from %j", (answer, plan) => {
  expect(readPlan({ answer })).toEqual(plan);
});
