import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { expect, test } from "vitest";
import { inProcess } from "../../support/in-process.ts";
import { scratch } from "../../support/scratch.ts";
import { linearError, PILOT, PROJECT, STATES, standInLinear, TEAM } from "./stand-in.ts";

const MARKER = "<!-- atdd-flow:canonical=flow:task:shop/retry -->";
const THREAD = "T-20261010T120000Z-retry_1a2b3c4d";
const MESSAGE = "M-20261010T122049Z-review_7e5e12ab";

async function mirroredDesk() {
  const world = scratch();
  const linear = await standInLinear(world);
  const call = inProcess(world);
  const records = join(world.desk, ".atdd-flow/linear-mirror");

  function writeTask(fields = {}, id = "retry") {
    const task = {
      title: "Retry payments",
      body: "Twice at most.",
      status: "todo",
      coordinator: "main@shop",
    };
    world.write({
      [`${world.desk}/work/shop/tasks/${id}.yaml`]: dump({ ...task, done_when: [], ...fields }),
    });
  }

  function writeMessage(body) {
    const message = { id: MESSAGE, from: "main@shop", to: "all", created_at: "2026-10-10T12:20:49Z", body };
    world.write({ [`${world.desk}/threads/${THREAD}/${MESSAGE}.yaml`]: dump(message) });
  }

  expect(await call("project init shop")).toMatchObject({ status: 0 });
  writeTask();
  writeMessage("Ready for a look.");

  const config = world.read(linear.config);
  const files = (folder) => readdirSync(join(records, folder)).map((name) => join(records, folder, name));
  return {
    world,
    linear,
    call,
    writeTask,
    writeMessage,
    task: `linear mirror task shop retry ${linear.apply}`,
    message: `linear mirror message shop retry ${THREAD} ${MESSAGE} ${linear.apply}`,
    dryRun: `linear mirror task shop retry --config ${linear.config}`,
    editConfig: (edit) => world.write({ [linear.config]: edit(config) }),
    receipts: () => files("evidence").map((file) => load(world.read(file))),
    recordText: () => [...files("evidence"), ...files("mappings")].map(world.read).join(""),
    loseMappings: () => rmSync(join(records, "mappings"), { recursive: true }),
    count: (name) => linear.requests.filter((request) => request.call === name).length,
  };
}

test("a dry run sends nothing and repeats exactly; then a task gets one issue, and a message one comment", async () => {
  const { world, linear, call, task, message, dryRun, writeTask, receipts, recordText } =
    await mirroredDesk();

  const planned = await world.cli(dryRun);
  expect(load(planned.stdout)).toMatchObject({ mode: "dry-run", operation: "create" });
  expect((await world.cli(dryRun)).stdout).toBe(planned.stdout);
  expect((await call(message)).error.code).toBe("linear-unmapped");
  expect(linear.requests).toEqual([]);

  const made = JSON.parse((await world.cli(`${task} --json`)).stdout);
  expect(made).toMatchObject({ mode: "live", operation: "create", idempotency_key: "flow:task:shop/retry" });
  expect(linear.issues).toEqual([
    {
      id: made.linear_id,
      title: "Retry payments",
      description: `Twice at most.\n\n${MARKER}`,
      stateId: STATES.todo,
      team: { id: TEAM },
      project: { id: PROJECT },
    },
  ]);

  writeTask({ status: "review" });
  const before = world.read(`${world.desk}/work/shop/tasks/retry.yaml`);
  Object.assign(linear.issues[0], { title: "Edited in Linear", stateId: STATES.done });
  expect((await call(task)).output.operation).toBe("update");
  expect(linear.issues).toMatchObject([{ title: "Retry payments", stateId: STATES.review }]);
  expect(world.read(`${world.desk}/work/shop/tasks/retry.yaml`)).toBe(before);

  expect([(await call(message)).status, (await call(message)).status]).toEqual([0, 0]);
  expect(linear.comments).toMatchObject([{ body: expect.stringMatching(/^Ready for a look.\n\n<!-- /) }]);

  const outcomes = receipts().map(({ outcome }) => outcome);
  expect(outcomes.join(" ")).toBe(`refused ${"authorized projected ".repeat(4)}planned`);
  expect(load(world.read(made.receipt))).toMatchObject({ immutable: true, authorization: { id: PILOT } });
  expect(recordText()).not.toMatch(/Retry payments|Twice|Ready for|lin_api/);
});

test("nothing is sent without the pilot, its reference, a key, a safe address and the allowlist's leave", async () => {
  const { world, linear, call, task, message, editConfig, writeTask, writeMessage } = await mirroredDesk();
  const codeOf = async (line) => (await call(line)).error?.code;

  expect(await codeOf(task.replace(PILOT, PILOT.toUpperCase()))).toBe("linear-authorization");
  expect(await codeOf(task.replace(/--authorization.*/, ""))).toBe("linear-authorization");

  for (const [from, to, code, line = task] of [
    [/pilot: .*/, "", "linear-authorization"],
    [TEAM, "team-demo", "linear-routing"],
    ["[shop]", "[other]", "linear-not-allowed"],
    ["[shop]", "[shop]\n  task_ids: [other]", "linear-not-allowed"],
    ["[shop]", "[shop]\n  task_ids:\n  # - retry", "linear-not-allowed"],
    ["[shop]", "[shop]\n  task_id: [other]", "broken-record"],
    ["title, ", "", "linear-not-allowed"],
    [", comment", "", "linear-not-allowed", message],
    ["allow:", `api_url: ${linear.url}\nallow:`, "broken-record"],
  ]) {
    editConfig((config) => config.replace(from, to));
    expect(await codeOf(line), `${from} as ${to}`).toBe(code);
  }

  editConfig((config) => config.replace(", body", ""));
  writeTask({ body: "Use password=hunter2" });
  writeMessage(`Here it is: ${linear.key}`);
  expect([await codeOf(task), await codeOf(message)]).toEqual(["linear-redaction", "linear-redaction"]);
  writeTask({ status: "rejected" });
  expect(await codeOf(task)).toBe("linear-routing");

  writeTask();
  world.env.LINEAR_API_URL = linear.url.replace("//", "//me:word@");
  expect(await codeOf(task)).toBe("linear-api-url");
  Object.assign(world.env, { LINEAR_API_URL: linear.url, LINEAR_API_KEY: "" });
  expect(await codeOf(task)).toBe("linear-key");
  expect(linear.requests).toEqual([]);

  world.env.LINEAR_API_KEY = linear.key;
  await call(task);
  expect(linear.issues).toMatchObject([{ description: MARKER }]);
});

test("a config is read as people save it, and one with a token is refused without showing it", async () => {
  const { call, dryRun, editConfig } = await mirroredDesk();
  const clean = await call(dryRun);

  const remarks = "\uFEFF# See https://example.com/pilot\n# export LINEAR_API_KEY=...\n\n";
  editConfig((config) =>
    (remarks + config).replace(TEAM, TEAM.toUpperCase()).replace("title", "Title").replaceAll("\n", "\r\n"),
  );
  expect(await call(dryRun)).toEqual(clean);

  for (const line of [
    "api_key: s3cr3t",
    "# was lin_api_s3cr3t",
    "x: {Token: [s3cr3t",
    "x: lin_oauth_s3cr3t",
  ]) {
    editConfig((config) => `${config}${line}\n`);
    const { error } = await call(dryRun);
    expect(error.code).toBe("linear-config-token");
    expect(JSON.stringify(error)).not.toContain("s3cr3t");
  }
});

test("a lost answer, a timeout and lost mappings make no second object", async () => {
  const { linear, call, task, message, loseMappings, count } = await mirroredDesk();

  linear.once("issueCreate", (act) => act() && "drop");
  linear.once("commentCreate", (act) => act() && new Promise(() => {}));
  expect((await call(task)).status).toBe(0);
  expect((await call(`${message} --timeout 1s`)).status).toBe(0);

  loseMappings();
  linear.issues[0].archivedAt = "2026-10-11T00:00:00Z";
  expect([(await call(task)).status, (await call(message)).status]).toEqual([0, 0]);
  expect([count("issueCreate"), count("commentCreate")]).toEqual([1, 1]);
});

test("a mirror killed in mid-write, then three at once, ask for one issue", async () => {
  const { world, linear, task, count } = await mirroredDesk();

  linear.once("issueCreate", (act) => act() && new Promise(() => {}));
  const doomed = world.start(task);
  await world.waitFor(() => linear.issues.length === 1, "the issue");
  doomed.child.kill("SIGKILL");

  const runs = await Promise.all([1, 2, 3].map(() => world.cli(`${task} --json`)));
  expect(runs.map(({ stdout }) => JSON.parse(stdout).linear_id)).toEqual(runs.map(() => linear.issues[0].id));
  expect(count("issueCreate")).toBe(1);
});

test("mirrors on one machine take turns, and one on another machine loses by the id", async () => {
  const { world, linear, call, task, count, writeTask } = await mirroredDesk();

  await Promise.all([call(task), call(task), call(task)]);
  expect([count("issueCreate"), count("issueUpdate")]).toEqual([1, 2]);

  const other = await mirroredDesk();
  Object.assign(other.world.env, { LINEAR_API_URL: world.env.LINEAR_API_URL });
  const second = `linear mirror task shop second ${linear.apply}`;
  writeTask({}, "second");
  other.writeTask({}, "second");

  linear.once("issueCreate", (act) => other.call(second).then(act));
  expect((await call(second)).output.operation).toBe("update");
  expect([count("issueCreate"), linear.issues.length]).toEqual([3, 2]);
});

test("the search pages past quoted markers, adopts a marked object, and refuses where it cannot be sure", async () => {
  const { linear, call, task, message } = await mirroredDesk();
  const issue = (id, description) => ({ id, description, team: { id: TEAM }, project: { id: PROJECT } });
  linear.issues.push(...Array.from({ length: 100 }, (_, n) => issue(`quote-${n}`, `${MARKER}\nA quote.`)));
  linear.issues.push(issue("earlier", `Old.\n${MARKER}\n`), issue("copy", MARKER));

  expect((await call(task)).error.code).toBe("linear-drift");
  linear.issues.pop();
  linear.pageSize = 1;
  expect((await call(task)).error.code).toBe("linear-search");
  linear.pageSize = 50;
  expect((await call(task)).output).toMatchObject({ operation: "update", linear_id: "earlier" });

  const body = `<!-- atdd-flow:canonical=flow:message:${THREAD}/${MESSAGE} -->`;
  linear.comments.push({ id: "said", body, issue: { id: "earlier" } });
  expect((await call(message)).output.linear_id).toBe("said");
  expect([linear.issues.length, linear.comments.length]).toEqual([101, 1]);
});

test("an issue that was moved, unmarked, trashed or deleted is drift, and is neither written nor replaced", async () => {
  const { linear, call, task, message, receipts, count, writeTask } = await mirroredDesk();
  await call(task);
  const [made] = linear.issues;

  for (const change of [
    { project: null },
    { description: "Mine now." },
    { trashed: true },
    { id: "other" },
  ]) {
    linear.issues = [{ ...made, ...change }];
    expect((await call(task)).error.code).toBe("linear-drift");
    expect((await call(message)).error.code).toBe("linear-drift");
  }
  expect(receipts()).toContainEqual(expect.objectContaining({ outcome: "drift", linear_id: made.id }));
  expect([count("issueCreate"), count("issueUpdate"), count("commentCreate")]).toEqual([1, 0, 0]);

  linear.issues = [made];
  writeTask({}, "second");
  await call(message);
  await call(task.replace("shop retry", "shop second"));
  expect((await call(message.replace("shop retry", "shop second"))).error.message).toContain("another task");
});

test("short limits and outages are waited out; other errors are named, without the key", async () => {
  const { world, linear, call, task, receipts, count } = await mirroredDesk();
  const limited = (headers) => linearError("ratelimited", "Rate limit exceeded", { headers });
  const inAnHour = {
    "x-ratelimit-requests-remaining": 0,
    "x-ratelimit-requests-reset": Date.now() + 3_600_000,
  };

  for (const [reply, code, words] of [
    [limited(inAnHour), "linear-rate-limit", /ends in (59m|1h)/],
    [linearError("forbidden", `${linear.key} is read-only`), "linear-key", /: \[key\] is read-only/],
    [linearError("usage limit exceeded", "Too many issues"), "linear-refused", /Too many issues/],
    [{ status: 200, body: { data: { issueCreate: { success: false } } } }, "linear-refused", /not succeed/],
    [{ status: 307, headers: { location: linear.url } }, "linear-refused", /HTTP 307/],
  ]) {
    linear.once("issueCreate", () => reply);
    expect((await call(task)).error).toMatchObject({ code, message: expect.stringMatching(words) });
    expect(receipts().at(-1)).toMatchObject({ outcome: "failed", reason: code });
  }
  expect(count("issueCreate")).toBe(5);

  for (const status of [500, 502, 503]) linear.once("issues", () => ({ status }));
  expect((await call(task)).error.code).toBe("linear-unavailable");

  linear.once("issues", () => limited({ "retry-after": 0 }));
  linear.once("issueCreate", () => linearError("lock timeout", "Busy"));
  expect((await call(task)).output.operation).toBe("create");

  world.env.LINEAR_API_KEY = "lin_api_revoked";
  expect((await call(task)).error.code).toBe("linear-key");
});
