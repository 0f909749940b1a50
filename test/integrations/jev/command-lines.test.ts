import { expect, test } from "vitest";
import { slowTest } from "../../support/size.ts";
import { privateTmux } from "../../support/tmux.ts";
import { APPROVAL, COORDINATOR, exampleApp, TASK } from "./example-app.ts";

const PROFILE = { "atdd-bun.yaml": "profiles: [planner, coder, tester, traceability, security, workflow]\n" };

test("under the workflow profile a task is done only with an APPROVE of its present commit", async () => {
  const app = await exampleApp(PROFILE);
  const { ok, exits, root } = app;
  const tmux = privateTmux(app);
  const worktree = await app.submit();
  const launch = `behavioral-review launch ${TASK} ${COORDINATOR}`;
  const done = `task done ${TASK} ${COORDINATOR}`;
  const attempts = async () => (await ok(`behavioral-review open ${TASK} --json`)).json.attempts;
  app.script(
    "example-app/node_modules/.bin/atdd-bun",
    `echo "atdd-bun $*" >> ${root}/calls; [ ! -e ${root}/red ]`,
  );
  app.agents({ critic: `echo '${JSON.stringify({ ...APPROVAL, decision: "approved", summary: "Fine." })}'` });
  await exits(1, done);

  app.write({ red: "" });
  await exits(1, launch);
  expect(await attempts()).toEqual([]);

  await app.spawn(["rm", `${root}/red`]).finished;
  await ok(`${launch} --gate 'CI run 42'`);
  expect(await attempts()).toMatchObject([
    { routing: { classification: "LOCAL" }, result: { decision: "APPROVE" } },
  ]);

  const late = worktree.commit({ "late.ts": "" });
  await exits(1, done);

  app.write({
    "live.js": "process.stdin.resume();",
    "result.yaml": JSON.stringify(APPROVAL),
    [`${app.desk}/models.yaml`]: `models: [{ id: live, runtime: claude, executable: node, args: [${root}/live.js] }]`,
  });
  await ok(`${launch} --application tmux --placement work --socket ${tmux.socket}`);
  await exits(1, done);
  await ok(
    `behavioral-review record ${TASK} --by reviewer.runtime-rollout@example-app --file ${root}/result.yaml`,
  );
  expect((await attempts())[1]).toMatchObject({ delivery_head: late, status: "complete" });
  expect(app.read(`${app.desk}/work/example-app/tasks/runtime-rollout.yaml`)).toContain("status: review");

  await ok(done);
});

slowTest("scout, focus-check and the mirror answer to their documented lines", async () => {
  const { ok, submit, jev, linear, repo } = await exampleApp();
  await submit();
  jev.answer({ candidate_0: "relevant", candidate_1: "not_relevant", scope: "SPECULATIVE" });

  const scouted = await ok(
    "scout --goal 'Fix payment retry behavior' --path src/payment/retry.ts --path src/profile/avatar.ts",
  );
  expect(scouted.stdout).toMatch(/^relevant .*retry\.ts\nnot_relevant .*avatar\.ts/);
  const focus = await ok(`focus-check ${TASK} --action 'Add a generic retry orchestration service'`);
  expect(focus.stdout).toContain("SPECULATIVE");

  await ok("project init demo");
  await ok(`spawn demo coordinator main --worktree ${repo.path}`);
  await ok("task add demo delivery --title Deliver --coordinator coordinator@demo --done-when Delivered");
  const mirror = `linear mirror task demo delivery --config ${linear.config}`;
  expect((await ok(mirror)).stdout).toContain("mode: dry-run");
  expect(linear.requests).toEqual([]);

  await ok(`${mirror} --apply --authorization owner-approved-pilot`);
  await ok(`${mirror} --apply --authorization owner-approved-pilot`);
  expect(linear.issues).toMatchObject([{ title: "Deliver" }]);
});
