import { expect, test } from "vitest";
import { openGitHub } from "../../../src/integrations/github/api/client.ts";
import { isReviewBot } from "../../../src/integrations/github/flow/remarks.ts";
import {
  missingAfterDraft,
  missingRequired,
  missingServices,
  missingWorkflows,
  triggerIn,
} from "../../../src/integrations/github/pulls/expected-checks.ts";
import { scratch } from "../../support/scratch.ts";
import { standInGitHub } from "./stand-in/github.ts";

async function connected(api = "") {
  const world = scratch();
  const repo = world.repository();
  const hub = await standInGitHub(world, repo);
  const env = { ...world.env, GH_ENTERPRISE_TOKEN: hub.token };
  return {
    hub,
    github: await openGitHub({ repository: repo.path, env, settings: { api_url: hub.url + api } }),
  };
}

test("only what the code can have caused is red, and only the latest run of a workflow counts", async () => {
  const { hub, github } = await connected();
  hub.largestPage = 1;
  const job = (conclusion, rest = {}) => ({ name: "test", conclusion, ...rest });
  const unpaid = [
    { path: ".github", message: "The job was not started because recent account payments have failed" },
  ];
  const broken = [
    { path: ".github", message: "The hosted runner encountered an error while running your job." },
  ];

  const cases = {
    queued: [["pending"], [null, [], { status: "queued" }]],
    unapproved: [["halted"], ["action_required"]],
    unstarted: [["halted"], ["startup_failure"]],
    stale: [["halted"], ["stale", [job("stale")]]],
    unpaid: [["halted"], ["failure", [job("failure", { annotations: unpaid })]]],
    broken: [["halted"], ["failure", [job("failure", { annotations: broken })]]],
    cancelled: [["halted"], ["cancelled", [job("cancelled"), job("failure", { name: "all green" })]]],
    failedFast: [
      ["failure", "halted"],
      ["failure", [job("failure"), job("cancelled", { name: "other" })]],
    ],
    rerun: [["pending"], [null, [job("failure")], { attempt: 2, startedAt: "2021-01-01T00:00:00Z" }]],
    repeating: [["pending"], ["failure", [job("failure")]], [null]],
    repeated: [["success"], ["cancelled", [job("cancelled")]], ["success", [job("success")]]],
    skipped: [
      ["failure", "success"],
      ["failure", [job("failure")]],
      ["skipped", [job("skipped")]],
    ],
    otherEvent: [
      ["failure", "success"],
      ["failure", [job("failure")], { event: "push" }],
      ["success", [job("success")]],
    ],
    otherWorkflow: [
      ["failure", "success"],
      ["failure", [job("failure")], { workflow: 2 }],
      ["success", [job("success")]],
    ],
  };
  for (const [commit, [states, ...runs]] of Object.entries(cases)) {
    for (const run of runs) hub.runWorkflow(commit, ...run);
    expect([...new Set((await github.checks(commit)).map(({ state }) => state))], commit).toEqual(states);
  }
  expect(await github.checks("unpaid")).toMatchObject([{ workflow: ".github/workflows/1.yml" }]);
});

test("a service outside Actions is expected for ten minutes if it is usual on merged pull requests", async () => {
  const { hub, github } = await connected();
  for (const [head, author] of [["a"], ["b"], ["c"], ["d", "renovate[bot]"]]) {
    const { number, commit } = hub.openPull({ head, author, files: { [head]: "" } });
    hub.runWorkflow(commit, "success", [{ name: "test", conclusion: "success" }]);
    hub.setStatus(commit, "jenkins", "success");
    if (head < "c") hub.setCheckRun(commit, "circle", "success");
    else hub.setStatus(commit, "rare", "success");
    hub.mergePull(number);
  }
  const base = { branch: "main", commit: hub.origin.git("rev-parse", "main") };
  hub.setStatus(base.commit, "deploy", "success");

  const missing = async (checks, seconds) =>
    (await missingServices(github, checks, base, seconds * 1000)).map(({ name }) => name);
  expect(await missing([], 599)).toEqual(["jenkins", "circle"]);
  expect(await missing([{ name: "jenkins" }], 0)).toEqual(["circle"]);
  expect(await missing([], 600)).toEqual([]);
});

test("an Enterprise Server is asked at its own addresses, and may lack Actions, rulesets and queues", async () => {
  const { hub, github } = await connected("/api/v3");
  const { commit } = hub.openPull({ files: { "a.txt": "" } });
  Object.assign(hub, { mergeQueue: true, requiredChecks: ["ci"] }).setCheckRun(commit, "ci", "success");
  expect(await github.queue(1)).toMatchObject({ isQueued: false });
  expect(hub.requests.at(-1).path).toBe("/api/graphql");

  hub.oldServer = true;
  expect(await github.queue(1)).toBeUndefined();
  expect(await github.checks(commit)).toMatchObject([{ state: "success" }]);
  expect(await github.rules("main")).toMatchObject({ required: [{ name: "ci" }] });
});

test.each([
  ["on: push", [true]],
  ["\uFEFFon: [schedule, pull_request] # both\r\n", [true]],
  ["on:\n  pull_request:\n  workflow_dispatch:", [true]],
  ["on: {pull_request: {branches: [main]}}", [true]],
  ["on: {pull_request: {branches: [main], paths: [src]}}", [false]],
  ["on: {push: {branches: [main]}}", [false]],
  ["on: {push: {branches: [main]}, pull_request: {}}", [true, true]],
  ["on: {push: {}, pull_request: {paths: [src]}}", [true, false]],
  ["on: [", [false]],
  ["on: {schedule: []}", []],
  ["", []],
])("whether the workflow %j is certain to start", (text, certain) => {
  expect(triggerIn("ci.yml", text, "main").map((trigger) => trigger.certain)).toEqual(certain);
});

test.each([
  [true, "active", [], 599, ["expected"]],
  [true, "active", [], 600, ["halted"]],
  [true, "active", ["ci.yml"], 0, []],
  [true, "disabled_fork", [], 0, []],
  [false, "active", [], 599, ["expected"]],
  [false, "active", [], 600, []],
  [false, "active", ["other.yml"], 59, ["expected"]],
  [false, "active", ["other.yml"], 60, []],
])("a workflow (certain: %s, %s) with runs of %j after %i s", (certain, state, runs, seconds, states) => {
  const checks = runs.map((workflow) => ({ workflow }));
  const missing = missingWorkflows(
    checks,
    [{ path: "ci.yml", certain }],
    new Map([["ci.yml", state]]),
    seconds * 1000,
  );
  expect(missing.map((check) => check.state)).toEqual(states);
});

test("a run that skipped a draft is not the last word while the pull request has just changed", () => {
  const triggers = triggerIn("ci.yml", "on: {pull_request: {types: [opened, ready_for_review]}}", "main");
  const missing = (quietMs, ...summaries) =>
    missingAfterDraft(
      summaries.map((summary) => ({ workflow: "ci.yml", summary })),
      triggers,
      quietMs,
    ).length;
  expect([missing(0, "skipped"), missing(60_000, "skipped"), missing(0, "skipped", "success")]).toEqual([
    1, 0, 0,
  ]);
});

test("a name alone makes neither a required check nor a review bot", () => {
  const required = [{ name: "ci", app: 1 }];
  expect(missingRequired([{ name: "ci", app: 1 }], { required })).toEqual([]);
  expect(
    missingRequired(
      [
        { name: "ci", app: 2 },
        { name: "ci", workflow: "ci.yml" },
      ],
      { required },
    ),
  ).toHaveLength(1);

  const logins = ["Copilot", "copilot-pull-request-reviewer[bot]", "lint[bot]", "lint", "other[bot]"];
  expect(logins.filter((login) => isReviewBot(login, ["copilot", "Lint"]))).toEqual(logins.slice(0, 3));
});
