import { join } from "node:path";
import { expect, test } from "vitest";
import { slowTest } from "../../support/size.ts";
import { CART, deskWorld, filesIn, handoverText, MAIN, shop } from "./shop.ts";
import { snapshot } from "./snapshot.ts";

const PRELOAD = join(import.meta.dirname, "kill-at-step.cjs");
const KEPT_FOLDERS = ["home", "shop", "worktrees"];

/** What the Desk and the worktrees hold, less the times and random ids in which two equal runs differ. */
function outcomeOf(world) {
  const records = Object.entries(filesIn(world.desk))
    .filter(([name]) => !name.endsWith(".tmp") && !name.startsWith(".atdd-flow/"))
    .map(([name, text]) => `${name}\n${text}`.replace(/\d{4}-?\d\d-?\d\dT[\d:.]+Z|_[0-9a-f]{8}\b/g, ""))
    // A retirement's summary rightly tells what the repeat found left to do.
    .map((record) => record.replace(/summary: (Removed|The worktree) .*/, "summary:"));
  const branches = Object.keys(filesIn(join(world.root, "shop/.git/refs/heads")));
  return [...records, ...branches, ...Object.keys(filesIn(join(world.root, "worktrees")))].sort();
}

/**
 * Kills the command at each of its steps in turn. The Desk must be sound then, and a repeat must bring it to
 * where an undisturbed run does. With `saysTwice`, a command that has printed its id is not repeated.
 */
async function survives(world, line, { saysTwice = false, check = async () => {} } = {}) {
  const restorers = KEPT_FOLDERS.map((folder) => snapshot(join(world.root, folder)));
  const repeats = [];

  for (let step = 1; ; step++) {
    const env = { NODE_OPTIONS: `--require "${PRELOAD}"`, KILL_AT_STEP: String(step) };
    const run = await world.cli(line, { env });
    if (run.signal !== "SIGKILL") {
      expect(run.status, `${line}\n${run.stderr}`).toBe(0);
      expect(step, `${line} was killed only at its exit`).toBeGreaterThan(2);
      const undisturbed = outcomeOf(world);
      for (const { label, reached } of repeats) expect.soft(reached, label).toEqual(undisturbed);
      return run.stdout.trim();
    }

    const killed = `${line}, killed at step ${step}`;
    expect.soft(await world.faults(), killed).toEqual([]);

    // A command that had finished its work may be refused; the outcome shows whether it had.
    const { error } = saysTwice && run.stdout ? {} : await world.call(line);
    const label = `${killed}, then ${error?.message ?? "repeated"}`;
    expect.soft(error?.code ?? "", label).not.toMatch(/^(internal|system)$/);
    repeats.push({ label, reached: outcomeOf(world) });
    await check(label);
    for (const restore of restorers) restore();
  }
}

/** Every message on file for the driver is in its inbox, once. */
function mailArrives(world) {
  return async (label) => {
    const sent = Object.entries(filesIn(join(world.desk, "threads")))
      .filter(([name, text]) => /\/M-[^/]+\.yaml$/.test(name) && text.includes(`from: ${MAIN}`))
      .map(([name]) => /(M-[^/]+)\.yaml$/.exec(name)[1]);
    const inbox = JSON.stringify(await world.must(`inbox ${CART}`));
    expect
      .soft(
        sent.filter((id) => !inbox.includes(id)),
        label,
      )
      .toEqual([]);
  };
}

test("a kill during init leaves a Desk that init completes", async () => {
  const world = deskWorld();
  world.write({ "shop/.keep": "", "worktrees/.keep": "" });
  await survives(world, "init --git", {
    check: async (label) => expect(world.exists(join(world.desk, ".git")), label).toBe(true),
  });
});

slowTest("a kill in any change to projects and seats is mended by repeating the command", async () => {
  const world = await shop();
  world.write({ "handover.txt": handoverText(CART, "H-1") });
  await world.addTask("refunds");

  for (const line of [
    "project init blog",
    `project configure blog --worktree-root ${world.root}/blog-worktrees --repository ${world.primary.path}`,
    "spawn shop coordinator pay",
    "spawn shop driver refunds --task refunds",
    `describe ${CART} --purpose 'Builds the cart'`,
    `checkpoint ${CART} --summary Begun --next Finish`,
    `bind ${CART} --wake native`,
    `handover ${CART} --file ${world.root}/handover.txt`,
  ]) {
    await survives(world, line);
  }
});

test("a kill in any change to a task is mended by repeating the command", async () => {
  const world = await shop();
  const pay = "coordinator.pay@shop";
  await world.must("spawn shop coordinator pay");

  for (const line of [
    `task add shop totals --title Totals --coordinator ${pay} --done-when 'It adds up'`,
    "task amend shop totals --body 'In whole cents.'",
    `task assign shop totals --assignee ${CART} --by ${pay}`,
    `task start shop totals --by ${CART}`,
    `task transfer shop totals --to ${MAIN} --reason 'One stream' --by ${pay}`,
    `task block shop totals --by ${CART} --reason 'No prices'`,
    `task unblock shop totals --by ${MAIN}`,
    `task prove shop totals --by ${CART} --item 1 --proof 'CI run 7'`,
    `task review shop totals --by ${CART}`,
    `task return shop totals --by ${MAIN}`,
  ]) {
    await survives(world, line);
  }
});

async function shopInReview() {
  const world = await shop();
  await world.addTask("cart", `--assignee ${CART}`);
  await world.must(`task start shop cart --by ${CART}`);
  await world.must(`task prove shop cart --by ${CART} --item 1 --proof 'CI run 7'`);
  await world.must(`task review shop cart --by ${CART}`);
  return world;
}

slowTest("a kill while a task's end retires its driver is mended by repeating the command", async () => {
  await survives(await shopInReview(), `task done shop cart --by ${MAIN} --retire-assignee`);
});

slowTest("a kill while an idle driver is retired is mended by repeating the command", async () => {
  const world = await shopInReview();
  await survives(world, `task done shop cart --by ${MAIN}`);
  await survives(world, `seat retire ${CART} --by ${MAIN}`);
});

slowTest("a kill in a dispatch or its alert sends each once", async () => {
  const world = await shop();
  const check = mailArrives(world);
  await world.must(`bind ${CART} --wake native`);
  await world.addTask("totals");

  const immediate = "--immediate --priority high --mutation-boundary src";
  await survives(world, `task assign shop totals --assignee ${CART} --by ${MAIN} ${immediate}`, { check });
  await survives(world, `task observe-assignment shop totals --by ${MAIN}`, { check });

  const dispatch = world.task("totals").immediate_dispatch.message;
  await survives(world, `task acknowledge shop totals --dispatch ${dispatch} --by ${CART}`);
});

test("a kill while mail is sent neither loses nor doubles it", async () => {
  const world = await shop();
  const saysTwice = true;
  await world.must(`bind ${CART} --wake native`);

  const thread = await survives(world, `thread start --with ${MAIN},${CART} --subject Totals`, { saysTwice });
  const request = await survives(
    world,
    `post ${thread} --from ${MAIN} --expects-result --body 'Add it up.'`,
    {
      saysTwice,
      check: mailArrives(world),
    },
  );
  await survives(world, `receipt ${thread} ${request} --from ${CART}`, { saysTwice });
  await survives(world, `result ${thread} ${request} --from ${CART} --body 'It adds up.'`, { saysTwice });
  await survives(world, `thread add ${thread} operator@desk`);

  const ping = `post ${thread} --from ${MAIN} --body Ping`;
  expect((await world.must(ping)).id).not.toBe((await world.must(ping)).id);
});
