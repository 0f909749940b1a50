import { constants, getPriority, setPriority } from "node:os";
import { expect, test } from "vitest";
import { slowTest } from "../../support/size.ts";
import { CART, MAIN, shop } from "./shop.ts";

const FIFTY = Array.from({ length: 50 }, (_, index) => index + 1);

/** They race each other, but do not starve the tests that run beside them. */
function atOnce(world, lineOf) {
  const racers = FIFTY.map((number) => {
    const racer = world.start(lineOf(number));
    setPriority(racer.pid, Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
    return racer.finished;
  });
  return Promise.all(racers);
}

const failures = (results) => results.filter(({ status }) => status !== 0);

test("of 50 processes that assign one task, exactly one wins and only its dispatch is sent", async () => {
  const world = await shop();
  const drivers = ["cart", "pay", "ship"].map((name) => `driver.${name}@shop`);
  for (const name of ["pay", "ship"]) await world.must(`spawn shop driver ${name}`);
  for (const driver of drivers) await world.must(`bind ${driver} --wake native`);
  await world.addTask("totals");

  const driverOf = (number) => drivers[number % drivers.length];
  const urgency = (number) => (number % 2 ? `--immediate --priority p${number} --mutation-boundary src` : "");
  const results = await atOnce(
    world,
    (number) => `task assign shop totals --assignee ${driverOf(number)} --by ${MAIN} ${urgency(number)}`,
  );

  const winners = FIFTY.filter((number) => results[number - 1].status === 0);
  expect(winners).toHaveLength(1);
  expect(world.task("totals").assignee).toBe(driverOf(winners[0]));
  expect(await world.must("thread list")).toHaveLength(winners[0] % 2);
  for (const { stderr } of failures(results)) expect(stderr).toContain(driverOf(winners[0]));
});

test("50 processes that prove different criteria lose nothing", async () => {
  const world = await shop();
  const moreCriteria = FIFTY.slice(1).map((number) => `--done-when 'Case ${number} works'`);
  await world.addTask("totals", `--assignee ${CART} ${moreCriteria.join(" ")}`);
  await world.must(`task start shop totals --by ${CART}`);

  const results = await atOnce(
    world,
    (n) => `task prove shop totals --by ${CART} --item ${n} --proof 'CI run ${n}'`,
  );

  expect(failures(results)).toEqual([]);
  expect(world.task("totals").done_when.map(({ proof }) => proof)).toEqual(FIFTY.map((n) => `CI run ${n}`));
});

slowTest("50 processes that post to one thread lose nothing, in the thread or in the inbox", async () => {
  const world = await shop();
  await world.must(`bind ${CART} --wake native`);
  const { id } = await world.must(`thread start --with ${MAIN},${CART} --subject Totals`);

  const results = await atOnce(world, (number) => `post ${id} --from ${MAIN} --body 'Note ${number}'`);
  expect(failures(results)).toEqual([]);

  const { messages } = await world.must(`thread open ${id}`);
  const posted = results.map(({ stdout }, index) => [stdout.trim(), `Note ${index + 1}`]);
  expect(messages.map((message) => [message.id, message.body]).sort()).toEqual(posted.sort());

  const inbox = (await world.cli(`inbox ${CART} --json`)).stdout;
  expect(posted.filter(([message]) => !inbox.includes(message))).toEqual([]);
});
