import { expect, test } from "vitest";
import { obstacles } from "./gate.ts";

const brief = { title: "Fix it", done_when: [{ text: "It works" }] };
const check = (exit_status, commit = "new") => ({ command: "test", commit, exit_status });
const review = (model, decision, { commit = "new", task = brief, settles } = {}) => ({
  id: `${model}-${decision}`,
  settles,
  delivery_head: commit,
  reviewer: { model },
  input: { task },
  result: decision && { decision },
});
const [yes, no] = [(model) => review(model, "APPROVE"), (model) => review(model, "RETURN")];
const outdated = review("a", "APPROVE", { task: { ...brief, done_when: [] } });
const escalated = review("a", "ESCALATE", { commit: "old" });
const settling = (id) => review("b", "APPROVE", { settles: [id] });
const question = { run: "run-1", text: "Which?" };
const loose = { worktree: "/w", paths: ["x"] };
const preparation = { setup: ["make"], copy: [] };
const under = (changes) => ({ ...check(0), preparation: { ...preparation, ...changes } });
const accepted = { commit: "new" };
const found = { commit: "new", checks: ["test"], old_tests: "fail", failures: [], harness: [], weakened: [] };
const examined = (evidence, task) => ({
  needs_experiments: true,
  task: { checks: [under({})], evidence: { ...found, verdict: "clear", ...evidence }, ...task },
});

function codes({ task, seat, activity, reviews = [yes("a")], ...policy }) {
  const candidate = {
    head: "new",
    checks: ["test"],
    reviewers: [],
    check_changes: [],
    secrets: [],
    protected_changes: [],
    preparation,
    ...policy,
  };
  const record = { project: "shop", id: "fix", ...brief, status: "review", checks: [check(0)], ...task };
  return obstacles(candidate, {
    task: record,
    seat,
    reviews,
    activity: { working: [], ...activity },
    pull: null,
  }).map(({ code }) => code);
}

test.each([
  ["green and approved", {}, []],
  ["a red check", { task: { checks: [check(1)] } }, ["red-check"]],
  ["red on a rerun", { task: { checks: [check(0), check(1)] } }, ["red-check"]],
  ["green on another commit", { task: { checks: [check(0, "old")] } }, ["unchecked"]],
  ["green under this setup", { task: { checks: [under({})] } }, []],
  ["green under another setup", { task: { checks: [under({ setup: [] })] } }, ["unchecked"]],
  ["green with other files copied", { task: { checks: [under({ copy: [".env"] })] } }, ["unchecked"]],
  ["green in another folder", { task: { checks: [under({ folder: "web" })] } }, ["unchecked"]],
  ["a further check", { checks: ["test", "lint"] }, ["unchecked"]],
  [
    "typed proof alone",
    { task: { checks: [], done_when: [{ text: "It works", proof: "Yes" }] } },
    ["unchecked"],
  ],
  ["another commit approved", { reviews: [review("a", "APPROVE", { commit: "old" })] }, ["unreviewed"]],
  ["a review with no verdict", { reviews: [review("a")] }, ["unreviewed"]],
  ["other criteria approved", { reviews: [outdated] }, ["stale-approval"]],
  ["new criteria approved by another", { reviews: [outdated, yes("b")] }, []],
  ["returned after an approval", { reviews: [yes("a"), no("b")], reviewers: ["a"] }, ["not-approved"]],
  ["approved by another after a return", { reviews: [no("a"), yes("b")] }, ["not-approved"]],
  ["a return taken back", { reviews: [no("a"), yes("a")] }, []],
  ["a return that was answered", { reviews: [no("a"), settling("a-RETURN")] }, []],
  [
    "a named reviewer's answered return",
    { reviews: [no("a"), settling("a-RETURN")], reviewers: ["a"] },
    ["not-approved"],
  ],
  ["a return of an earlier commit", { reviews: [review("a", "RETURN", { commit: "old" }), yes("b")] }, []],
  ["an escalation outlasts its commit", { reviews: [escalated, yes("b")] }, ["escalated"]],
  ["an escalation taken back", { reviews: [escalated, yes("a")] }, []],
  ["an escalation that was answered", { reviews: [escalated, settling("a-ESCALATE")] }, []],
  ["an open question", { activity: { question } }, ["unanswered"]],
  ["a word on both", { task: { accepted }, reviews: [escalated], activity: { question } }, []],
  [
    "a word against unfinished work",
    { task: { accepted }, activity: { loose, working: ["run-2"] } },
    ["running", "uncommitted"],
  ],
  [
    "all that is missing",
    { task: { discarded: {}, blocker: "Wait", checks: [] }, reviews: [] },
    ["discarded", "blocked", "unchecked", "unreviewed"],
  ],
  ["a named reviewer's return", { reviews: [no("a"), yes("b")], reviewers: ["a", "b"] }, ["not-approved"]],
  ["a named reviewer missing", { reviewers: ["a", "b"] }, ["unreviewed"]],
  ["a changed check", { check_changes: ["test.sh"] }, ["check-changed"]],
  [
    "tests changed, and no experiments",
    { needs_experiments: true, task: { checks: [under({})] } },
    ["unchecked"],
  ],
  ["the same, as version 0.1.0 checked it", { needs_experiments: true }, []],
  ["a harness changed, as version 0.1.0 checked it", { changes_harness: true }, ["unchecked"]],
  ["the old tests pass", examined({}), []],
  ["old failures for the reviewer", examined({ verdict: "reviewer" }), []],
  ["old failures that may be hidden", examined({ verdict: "person" }), ["check-changed"]],
  ["a word on those", examined({ verdict: "person" }, { accepted }), []],
  ["experiments on another commit", examined({ commit: "old" }), ["unchecked"]],
  ["experiments with another check", examined({ checks: ["true"] }), ["unchecked"]],
  ["a person's word", { task: { accepted }, reviews: [no("a")], check_changes: ["test.sh"] }, []],
  ["a word on another commit", { task: { accepted: { commit: "old" } }, reviews: [] }, ["unreviewed"]],
  ["a word against a red check", { task: { accepted, checks: [check(1)] } }, ["red-check"]],
  ["returned by its coordinator", { task: { status: "in_progress" } }, ["wrong-status"]],
  ["blocked", { task: { accepted, blocker: "Wait" } }, ["blocked"]],
  ["discarded", { task: { accepted, discarded: {} } }, ["discarded"]],
  ["a retired seat", { seat: { retired: {} } }, ["retired"]],
  ["done already", { task: { status: "done" } }, ["finished"]],
])("%s", (_, situation, expected) => {
  expect(codes(situation)).toEqual(expected);
});
