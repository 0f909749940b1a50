import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { CART, handoverText, MAIN, shop } from "./shop.ts";

const COORDINATOR = "coordinator@example-app";
const DRIVER = "driver.runtime@example-app";

test("an operator sets up a Desk, and its seats deliver, talk, hand over and retire", async () => {
  const world = scratch();
  const app = world.repository(undefined, { name: "example-app" });
  const desk = join(world.home, "Github/desk");
  const worktrees = join(world.root, "worktrees/example-app");

  async function say(line, env = { ATDD_WORKFLOW_ROOT: desk }) {
    const { status, stdout, stderr } = await world.cli(line, { env, cwd: world.home });
    expect(status, `${line}\n${stderr}`).toBe(0);
    return stdout.trimEnd();
  }
  const task = (verb, id, rest) => say(`task ${verb} example-app ${id} ${rest}`);
  const add = (id, coordinator, rest = "") =>
    task(
      "add",
      id,
      `--title 'Complete ${id}' --coordinator ${coordinator} --done-when 'Checks pass' ${rest}`,
    );

  async function submit(id, by) {
    expect(await task("start", id, `--by ${by}`)).toBe(`${id}  in_progress`);
    expect(await task("prove", id, `--by ${by} --item 1 --proof 'CI run 42'`)).toBe(`${id}  proof 1`);
    expect(await task("review", id, `--by ${by}`)).toBe(`${id}  review`);
  }

  await say(`init ${desk} --git`, {});
  await say(`--root ${desk} project init example-app`, {});
  await say(`project configure example-app --repository ${app.path} --worktree-root ${worktrees}`);
  expect(await say(`spawn example-app coordinator main --worktree ${app.path}`)).toBe(COORDINATOR);
  expect(await say("spawn example-app driver runtime")).toBe(DRIVER);
  expect(world.checkout(join(worktrees, "runtime")).git("branch", "--show-current")).toBe("delivery/runtime");

  // A driver made for one task starts at its coordinator's tip.
  await say("spawn example-app main main");
  await say("spawn example-app coordinator pay");
  const tip = world.checkout(join(worktrees, "pay")).commit({ "pay.js": "" });
  await add("refunds", "coordinator.pay@example-app");
  expect(await say("spawn example-app driver refunds --task refunds")).toBe(
    "driver.refunds@example-app  assigned refunds  return integration/pay",
  );
  expect((await world.cli(`--root ${desk} task open example-app refunds --json`)).json.governed_base).toEqual(
    {
      coordinator: "coordinator.pay@example-app",
      branch: "integration/pay",
      commit: tip,
    },
  );

  expect(await add("runtime-rollout", COORDINATOR, `--assignee ${DRIVER}`)).toBe("runtime-rollout");
  await submit("runtime-rollout", DRIVER);
  expect(await task("done", "runtime-rollout", `--by ${COORDINATOR}`)).toBe("runtime-rollout  done");

  // An immediate assignment, chased, acknowledged, blocked and freed.
  await add("hotfix", COORDINATOR);
  await say(`bind ${DRIVER} --wake native`);
  const dispatching = "--immediate --priority high --mutation-boundary 'src/runtime only'";
  expect(await task("assign", "hotfix", `--assignee ${DRIVER} --by ${COORDINATOR} ${dispatching}`)).toBe(
    `hotfix  assigned  ${DRIVER}  dispatched`,
  );
  const dispatch = JSON.parse(await task("open", "hotfix", "--json")).immediate_dispatch.message;
  expect(await say(`message read ${dispatch}`)).toContain(
    `deskmoot task start example-app/hotfix --by ${DRIVER}`,
  );
  expect(await task("observe-assignment", "hotfix", `--by ${COORDINATOR}`)).toContain(
    "missing_acknowledgement",
  );
  await task("acknowledge", "hotfix", `--dispatch ${dispatch} --by ${DRIVER}`);
  expect(await task("observe-assignment", "hotfix", `--by ${COORDINATOR}`)).toContain("missing_start");
  await task("start", "hotfix", `--by ${DRIVER}`);
  await task("block", "hotfix", `--by ${DRIVER} --reason 'The vendor is down'`);
  await say(`checkpoint ${DRIVER} --summary 'Half done' --next 'Ask the vendor'`);
  expect(await say("status")).toContain("The vendor is down");
  expect(await task("unblock", "hotfix", `--by ${COORDINATOR}`)).toBe("hotfix  unblocked");

  world.write({ "handover.txt": handoverText(DRIVER, "H-1") });
  const file = join(world.root, "handover.txt");
  await say(`handover ${DRIVER} --check --file ${file}`);
  await say(`handover ${DRIVER} --file ${file}`);
  expect(await say(`handover show ${DRIVER}`)).toBe(handoverText(DRIVER, "H-1").trimEnd());

  // Main moves a task only on the operator's exact word.
  const transfer = { project: "example-app", task: "refunds", to: "main@example-app", reason: "One stream" };
  const authorization = {
    schema: "atdd-workflow/task-transfer-authorization/v1",
    ...transfer,
    from: "coordinator.pay@example-app",
    exact_head: { branch: "main", commit: app.git("rev-parse", "HEAD") },
  };
  const orders = await say("thread start --with operator@desk,main@example-app --subject Topology");
  const word = await say(
    `post ${orders} --from operator@desk --to main@example-app --body Agreed --task-transfer-authorization '${JSON.stringify(authorization)}'`,
  );
  await task(
    "transfer",
    "refunds",
    `--to main@example-app --reason 'One stream' --by main@example-app --authorization ${word}`,
  );

  const thread = await say(
    `thread start --with ${COORDINATOR},${DRIVER} --subject 'Runtime rollout' --task example-app/runtime-rollout`,
  );
  const request = await say(
    `post ${thread} --from ${COORDINATOR} --to ${DRIVER} --label 'implementation request' --expects-result --body 'Please build it.'`,
  );
  expect(thread).toMatch(/^T-\d{8}T\d{6}Z-runtime-rollout_[0-9a-f]{8}$/);
  expect(request).toMatch(/^M-\d{8}T\d{6}Z-implementation-request_[0-9a-f]{8}$/);

  const page = await say(`open ${DRIVER}`);
  for (const part of ["hotfix", "Ask the vendor", "H-1", request, "deskmoot "]) expect(page).toContain(part);
  expect(await say(`status seat ${DRIVER}`)).toContain("hotfix");
  expect(await say(`receipt ${thread} ${request} --from ${DRIVER}`)).toMatch(/^M-\w+-receipt_[0-9a-f]{8}$/);
  expect(
    await say(
      `result ${thread} ${request} --from ${DRIVER} --label 'proof returned' --body 'CI run 42; PR #81.'`,
    ),
  ).toMatch(/^M-\w+-proof-returned_[0-9a-f]{8}$/);

  await task("prove", "hotfix", `--by ${DRIVER} --item 1 --run 'test -f README.md'`);
  await task("review", "hotfix", `--by ${DRIVER}`);
  await task("done", "hotfix", `--by ${COORDINATOR} --retire-assignee`);
  expect(world.exists(join(worktrees, "runtime"))).toBe(false);

  await submit("refunds", "driver.refunds@example-app");
  await task("done", "refunds", "--by main@example-app");
  app.git("merge", "--quiet", "delivery/refunds");
  expect(await say("seat retire driver.refunds@example-app --by main@example-app")).toBe(
    "driver.refunds@example-app  retired",
  );
});

test("run --task picks up a task made by hand, and lands it", async () => {
  const world = await shop();
  world.agents({
    driver: "echo total > cart.txt; echo Written.",
    reviewer: `echo '{"decision": "approved", "summary": "The total is there."}'`,
  });
  await world.addTask("totals", `--assignee ${CART}`);

  const run = await world.cli("run --task shop/totals --check 'test -f cart.txt' --merge --json");
  expect(run.json, run.stdout).toMatchObject({ outcome: "merged", branch: "delivery/cart" });
  expect(world.task("totals")).toMatchObject({ status: "done", assignee: CART, coordinator: MAIN });
  expect(world.primary.read("cart.txt")).toBe("total\n");
});
