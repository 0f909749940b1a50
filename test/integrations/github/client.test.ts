import { once } from "node:events";
import { createServer } from "node:http";
import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { openGitHub } from "../../../src/integrations/github/api/client.ts";
import { scratch } from "../../support/scratch.ts";
import { standInGitHub } from "./stand-in/github.ts";

async function connected(options = {}) {
  const world = scratch();
  const repo = world.repository();
  const hub = await standInGitHub(world, repo);
  const github = await openGitHub({ repository: repo.path, env: world.env, ...options });
  return { world, repo, hub, github };
}

const statusesOf = (hub) => hub.requests.splice(0).map(({ status }) => status);

test("a branch gets one pull request, even if the first answer is lost, and a fork's is not it", async () => {
  const { hub, github } = await connected();
  hub.openPull({ head: "topic", fork: true, files: { "theirs.txt": "" } });
  const commit = hub.push("topic", { "a.txt": "a\n" });
  expect(await github.findPull("topic")).toBeUndefined();

  hub.failNext("lost-answer", /^POST/);
  const pull = await github.createPull({ head: "topic", base: "main", title: "A", body: "x".repeat(70_000) });
  expect(pull).toMatchObject({ number: 2, fork: false, state: "open", head: { commit } });
  expect(pull.body).toHaveLength(65_536);
  expect((await github.listOpenPulls()).map(({ fork }) => fork)).toEqual([true, false]);
  expect(await github.updatePull(2, { title: "B" })).toMatchObject({ title: "B", body: pull.body });

  hub.unknownMergeable = 1;
  expect(await github.getPull(2)).toMatchObject({ mergeable: true, mergeState: "clean" });
  hub.push("main", { "a.txt": "other\n" });
  expect(await github.getPull(2)).toMatchObject({ mergeable: false, mergeState: "dirty" });
});

test("a merge is pinned to its commit, waits for approvals, and can be repeated", async () => {
  const { hub, github } = await connected();
  const { commit: stale } = hub.openPull({ files: { "a.txt": "a\n" } });
  const commit = hub.push("feature", { "b.txt": "b\n" });
  const merge = (pinned) => github.merge(1, { commit: pinned, method: "squash", title: "Add two" });
  Object.assign(hub, { requiredApprovals: 1, permissions: { maintainer: "write" } });

  expect(await merge(stale)).toMatchObject({ outcome: "head-moved" });
  expect(await merge(commit)).toEqual({
    outcome: "not-mergeable",
    reason: expect.stringMatching(/access\.$/),
  });

  hub.review(1, "maintainer", "APPROVED");
  hub.failNext("lost-answer", /^PUT/);
  expect(await merge(commit)).toEqual({ outcome: "merged", commit: hub.origin.git("rev-parse", "main") });
  expect(hub.origin.git("log", "--format=%s", "main")).toBe("Add two\nStart");
  expect(await github.findPull("feature", "all")).toMatchObject({ state: "merged" });
});

test("lists are read to their last page, and unchanged pages are answered with 304", async () => {
  const { hub, github } = await connected();
  const { commit } = hub.openPull({ files: { "a.txt": "a\n" } });
  for (let count = 0; count < 200; count++) hub.comment(1, "reader", `Remark ${count}`);

  const first = await github.comments(1);
  expect([first.length, statusesOf(hub)]).toEqual([200, [200, 200]]);
  expect([await github.comments(1), statusesOf(hub)]).toEqual([first, [304, 200]]);
  hub.comment(1, "reader", "One more");
  expect((await github.comments(1)).at(200)).toMatchObject({ author: "reader", body: "One more" });

  hub.largestPage = 1;
  expect(await github.checks(commit)).toEqual([]);
  hub.setStatus(commit, "lint", "success");
  hub.setStatus(commit, "deploy", "error");
  hub.setCheckRun(commit, "docs", "skipped");
  hub.setCheckRun(commit, "test", null);
  hub.setCheckRun(commit, "build", "timed_out");
  const checks = await github.checks(commit);
  expect(checks.map(({ state }) => state)).toEqual(["success", "failure", "success", "pending", "failure"]);
  expect(await github.checks(commit)).toEqual(checks);

  hub.review(1, "token-owner", "PENDING");
  const { id } = hub.review(1, "reader", "CHANGES_REQUESTED", "No.", [
    { file: "a.txt", line: 1, body: "Why?" },
  ]);
  expect(await github.reviews(1)).toMatchObject([{ state: "changes_requested", commit }]);
  expect(await github.reviewComments(1)).toMatchObject([{ review: id, file: "a.txt", line: 1, commit }]);
  expect([await github.permission("token-owner"), await github.permission("bot[bot]")]).toEqual([
    "write",
    "none",
  ]);
});

test("both rate limits are waited out, and a wait can be interrupted", async () => {
  const notes = [];
  const stop = new AbortController();
  const note = (text) => notes.push(text) === 3 && stop.abort();
  const { hub, github } = await connected({ note, signal: stop.signal });
  hub.openIssue("Slow");

  hub.failNext("secondary-limit");
  hub.failNext("primary-limit");
  expect(await github.getIssue(1)).toMatchObject({ title: "Slow", body: "", isPull: false });
  expect(statusesOf(hub)).toEqual([429, 403, 200]);

  hub.failNext("primary-limit");
  await expect(github.getIssue(1)).rejects.toMatchObject({ name: "AbortError" });
  expect(statusesOf(hub)).toEqual([403]);
});

test("failures are refusals without the token, and a comment is never sent twice", async () => {
  const { hub, github } = await connected();
  const { comments } = hub.openIssue("Slow");
  await expect(github.getPull(9)).rejects.toMatchObject({ code: "github-not-found" });

  hub.failNext("lost-answer");
  await expect(github.postComment(1, "Hello")).rejects.toMatchObject({ code: "github-unavailable" });
  expect(comments).toHaveLength(1);

  hub.failNext("broken-answer");
  await expect(github.postComment(1, "🙂".repeat(40_000))).rejects.toMatchObject({
    code: "github-unavailable",
  });
  expect(comments[1].body).toMatch(/^(?:🙂)+\n\n\(Cut short/u);

  hub.token = "renewed";
  const refusal = await github.getIssue(1).catch((error) => error);
  expect(refusal.code).toBe("github-token");
  expect(inspect(refusal, { depth: null })).not.toContain("made-up");
});

test("GH_TOKEN does not follow a project's api_url, and gh is asked for that host's token", async () => {
  const { world, repo, hub } = await connected();
  const env = { ...world.env, GITHUB_API_URL: undefined };
  const open = () => openGitHub({ repository: repo.path, settings: { api_url: `${hub.url}/api/v3/` }, env });
  await expect(open()).rejects.toMatchObject({ code: "github-token" });
  expect(hub.requests).toEqual([]);

  hub.token = `auth-token---hostname-${new URL(hub.url).host}`;
  world.write({ "bin/gh": '#!/bin/sh\necho "$1-$2-$3-$4"\n' });
  expect(await (await open()).listOpenPulls()).toEqual([]);
});

test("a next page on another host is not followed", async () => {
  const { world, repo, hub } = await connected();
  const link = `<${hub.url}/repos/acme/shop/pulls?page=2>; rel="next"`;
  const proxy = createServer((_, response) => {
    response.writeHead(200, { "content-type": "application/json", connection: "close", link }).end("[]");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());

  const env = { ...world.env, GITHUB_API_URL: `http://127.0.0.1:${proxy.address().port}` };
  const github = await openGitHub({ repository: repo.path, env });
  await expect(github.listOpenPulls()).rejects.toMatchObject({ code: "github-host" });
  expect(hub.requests).toEqual([]);
});
