import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { parseResult } from "../../../src/features/review/result-file.ts";
import { connect } from "../../apps/mcp/seats.ts";
import { standInJev } from "../../integrations/jev/stand-in.ts";
import { slowTest } from "../../support/size.ts";
import { privateTmux } from "../../support/tmux.ts";
import { CHECK, decide, refused, scriptedShop } from "../run/scripted-shop.ts";

/** A task in review that `coder` wrote, and that has had one more commit since its run. */
async function delivered(agents = ["coder", "critic"]) {
  const shop = scriptedShop({ agents });
  const run = await shop.run();
  const worktree = shop.checkout(run.worktree);
  const head = worktree.commit({ "more.txt": "more\n" });

  const review = (verb, flags = [], options?) =>
    shop.json(["behavioral-review", verb, "shop", run.task, ...flags], options);
  const launch = (...flags) => review("launch", ["--by", "main@shop", ...flags]);
  const attempts = async () => (await review("open")).attempts.slice(1);
  return { shop, run, worktree, head, review, launch, attempts, seat: `reviewer.${run.task}@shop` };
}

test("red gates start no reviewer, a later commit voids an approval, and a fresh one lands", async () => {
  const { shop, run, worktree, review, launch, attempts, seat } = await delivered();
  expect(await review("launch", ["--by", `driver.${run.task}@shop`])).toMatchObject(refused("not-allowed"));

  worktree.write({ "limit.txt": "broken\n" });
  expect(await launch()).toMatchObject(refused("dirty"));
  worktree.commit({ "limit.txt": "broken\n" });
  expect(await launch()).toMatchObject({
    exit: 1,
    reason: expect.stringContaining("no reviewer was started"),
  });
  expect([shop.turns("critic"), await attempts()]).toEqual([1, []]);

  const head = worktree.commit({ "limit.txt": "mended\n" });
  expect((await launch("--gate", "ci/42")).review).toMatchObject({
    delivery_head: head,
    reviewer: { address: seat, model: "critic" },
    routing: { classification: "SYSTEM", confidence: 0 },
    input: { deterministic_gates: [CHECK[1], "ci/42"] },
    result: { decision: "APPROVE" },
  });
  expect(shop.heard("critic")).toMatch(/How to review.*Done when.*ci\/42.*\+mended/s);
  expect(shop.task(run).status).toBe("review");

  worktree.commit({ "late.txt": "late\n" });
  expect((await shop.land(run)).error.message).toContain("changed after its checks and review");

  shop.next("critic", decide("changes_requested", "Too late."));
  expect((await launch()).review.result).toMatchObject({ decision: "RETURN", rationale: "Too late." });
  expect(shop.task(run).status).toBe("review");
  expect(await shop.land(run)).toMatchObject(refused("not-approved"));

  await launch();
  expect(await shop.land(run)).toMatchObject({ outcome: "merged" });
  expect(await attempts()).toHaveLength(3);
  expect((await shop.cli("doctor")).stdout).not.toContain(seat);
});

test("under the workflow profile, ATDD Bun's gates come first and a commit voids the approval", async () => {
  const { shop, run, worktree, launch } = await delivered();
  shop.repo.commit({ "atdd-bun.yaml": "profiles: [workflow]\n" });
  shop.write({ "bin/atdd-bun": "#!/bin/sh\nif [ -f more.txt ]; then echo Unplanned >&2; exit 1; fi\n" });
  chmodSync(`${shop.bin}/atdd-bun`, 0o755);
  expect(await launch()).toMatchObject({ exit: 1, reason: expect.stringContaining("Unplanned") });
  expect(shop.turns("critic")).toBe(1);

  worktree.git("reset", "--hard", "HEAD~");
  const reconciled = {
    intent: { sources: [], expected_behavior: "Fixed" },
    exercise: { boundary: "The file", evidence: [] },
    observed: { behavior: "Fixed" },
    reconciliation: {
      intent_matches_runtime: true,
      proof_matches_intent: true,
      missing_behavior: [],
      unexpected_behavior: [],
      drift: [],
    },
    confidence: 0.9,
  };
  shop.next("critic", `echo '${JSON.stringify({ decision: "approved", summary: "Yes.", ...reconciled })}'`);
  expect((await launch()).review.result).toMatchObject({ decision: "APPROVE", ...reconciled });

  const done = () => shop.json(["task", "done", "shop", run.task, "--by", "main@shop"]);
  worktree.commit({ "late.txt": "late\n" });
  expect(await done()).toMatchObject(refused("stale-approval"));
  worktree.git("reset", "--hard", "HEAD~");
  expect(await done()).toMatchObject({ status: "done" });
});

test("a sure Jev narrows the review and its model, and an unsure one does neither", async () => {
  const { shop, launch } = await delivered(["coder", "critic", "small"]);
  const jev = await standInJev(shop);

  jev.answer({ classification: "LOCAL", model: "small" });
  expect((await launch()).review).toMatchObject({
    reviewer: { model: "small" },
    routing: { classification: "LOCAL", signals: { crossesMultiplePaths: false } },
  });
  expect(Object.keys(jev.requests[1].questions.model.criteria)).toEqual(["critic", "small"]);

  jev.answer({ consequence: ["ORDINARY", 0.6] });
  expect((await launch()).review).toMatchObject({
    reviewer: { model: "critic" },
    routing: { classification: "SYSTEM", confidence: 0.6 },
  });
});

slowTest(
  "a failed reviewer leaves no attempt, a killed launch resumes, and a stuck one is abandoned",
  async () => {
    const { shop, run, review, launch, attempts, seat } = await delivered();
    shop.next("critic", "exit 1", "exit 1");
    expect(await launch()).toMatchObject({ exit: 1, outcome: "failed" });
    expect(await attempts()).toEqual([]);

    shop.next(
      "critic",
      `until [ -f '${shop.root}/go' ]; do sleep 0.1; done; ${decide("approved")}`,
      "sleep 600",
    );
    const killed = shop.start(["behavioral-review", "launch", "shop", run.task, "--by", "main@shop"]);
    await shop.waitFor(() => shop.turns("critic") === 4);
    killed.child.kill("SIGKILL");
    await killed.finished;
    expect(await launch()).toMatchObject(refused("review-pending"));
    expect(await review("record", ["--by", seat, "--file", "-"])).toMatchObject(refused("not-allowed"));

    shop.write({ go: "" });
    expect((await shop.cli("resume")).stdout).toContain("approved");
    expect(shop.turns("critic")).toBe(4);

    await launch("--detach");
    await shop.waitFor(() => shop.turns("critic") === 5);
    expect(await review("abandon")).toMatchObject({ exit: 0 });
    expect(await attempts()).toMatchObject([{ status: "complete", result: { decision: "APPROVE" } }]);
  },
);

slowTest(
  "a reviewer in a pane sits beside a live driver, and records a result for its own commit",
  async () => {
    const { shop, run, worktree, review, launch, attempts, seat } = await delivered();
    const tmux = privateTmux(shop);
    const pane = ["--application", "tmux", "--placement", "work", "--socket"];
    expect(await launch(...pane, tmux.socket)).toMatchObject(refused("not-interactive"));

    shop.write({
      "live.js": `const { env, argv } = process;
      console.log(require("fs").readFileSync(argv.at(-1).split(": ").at(-1), "utf8"));
      console.log(env.ATDD_WORKFLOW_SEAT, env.ATDD_WORKFLOW_REVIEW_TASK, env.ATDD_WORKFLOW_REVIEW_ID);
      process.stdin.resume();`,
      "driver/live.js": "setInterval(() => {}, 1000);",
      [`${shop.desk}/models.yaml`]: `models: [{ id: live, runtime: claude, executable: node, args: [${shop.root}/live.js] }]`,
      "good.yaml": "\uFEFF# Mine\r\ndecision: approve\r\nrationale: It works.\r\n",
    });
    shop.spawn([process.execPath, `${shop.root}/driver/live.js`], { cwd: run.worktree });

    expect(await launch(...pane, `${shop.root}/good.yaml/none.sock`)).toMatchObject({ exit: 1 });
    expect(await attempts()).toEqual([]);

    const opened = await launch(...pane, tmux.socket);
    expect(opened).toMatchObject({ exit: 0, review: { status: "pending" } });
    await tmux.shows(opened.pane, `${seat} shop/${run.task} ${opened.review.id}`);
    expect(tmux.screen(opened.pane)).toMatch(/Done when.*git diff.*behavioral-review record/s);

    const record = (by, env?) => review("record", ["--by", by, "--file", `${shop.root}/good.yaml`], { env });
    expect(await record("main@shop")).toMatchObject(refused("not-allowed"));
    expect(await record(seat, { ATDD_WORKFLOW_SEAT: shop.task(run).assignee })).toMatchObject(
      refused("not-allowed"),
    );
    expect(await record(seat, { ATDD_WORKFLOW_REVIEW_ID: "R-old" })).toMatchObject(
      refused("no-pending-review"),
    );

    worktree.commit({ "late.txt": "late\n" });
    expect(await record(seat)).toMatchObject(refused("stale-review"));
    worktree.git("reset", "--hard", "HEAD~");

    shop.repo.write({ "atdd-bun.yaml": "profiles: [workflow]\n" });
    expect(await record(seat)).toMatchObject(refused("bad-result"));
    shop.repo.git("clean", "--force");

    const tools = await connect(shop, seat);
    expect(await tools.names()).not.toContain("task_start");
    const given = { task: `shop/${run.task}`, result: shop.read("good.yaml") };
    expect(await tools.call("behavioral_review_record", given)).toContain(`APPROVE  ${opened.review.id}`);
    expect(await record(seat)).toMatchObject(refused("no-pending-review"));
    expect(shop.task(run).status).toBe("review");
  },
);

test("a result's faults are named all at once, and only the profile requires the reconciliation", () => {
  const parse = (text, profile) => () => parseResult("result.yaml", text, { profile });
  expect(parse("decision: MAYBE\nrationale: ' '\nconfidence: 2", false)).toThrow(
    /decision must be.*rationale must not be blank.*confidence must be 1 or less/s,
  );
  expect(parse("decision: RETURN\nrationale: No.", true)).toThrow(
    /intent is missing.*exercise.*observed.*reconciliation.*confidence/s,
  );
  expect(parse("decision: RETURN\nrationale: No.", false)()).toEqual({
    decision: "RETURN",
    rationale: "No.",
  });
  expect(parse("", false)).toThrow("holds no");
});
