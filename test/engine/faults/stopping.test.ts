import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { STRAYS } from "../../process/supervised.ts";
import { EDIT, failureKinds, faultWorld, killed } from "./world.ts";

test("Ctrl-C and a cancel, with or without a runner, leave no process and keep the work", async () => {
  const world = faultWorld({ driver: `echo $DESKMOOT_ATTEMPT >> attempts\n${STRAYS}\nstep implement` });
  world.hold("implement");

  let runner = world.start('run "Do the work" --check true');
  await world.reached("implement");
  process.kill(-runner.pid, "SIGINT");
  const interrupted = await runner.finished;
  const [root] = world.roots();
  expect(interrupted.status).toBe(130);
  expect(interrupted.stdout + interrupted.stderr).toContain(`deskmoot resume ${root}`);
  expect(world.processes()).toEqual([]);

  runner = world.start("resume");
  await world.reached("implement", 2);
  await world.cli(["job", "cancel", `${root}.implement-1`]);
  expect((await runner.finished).status).toBe(1);
  expect(world.processes()).toEqual([]);

  runner = world.start(["resume", root]);
  await world.reached("implement", 3);
  await killed(runner);
  await world.cli(["job", "cancel", root]);
  expect(world.processes()).toEqual([]);

  world.release("implement");
  const { json } = await world.cli(["resume", root, "--json"]);
  expect(json).toMatchObject({ outcome: "ready", rounds: 1 });
  expect(world.repository.git("show", `${json.commit}:attempts`)).toBe("1\n2\n3\n4");
  expect(world.processes()).toEqual([]);
});

test("--timeout ends an agent and all that it started", async () => {
  const world = faultWorld({ driver: `${STRAYS}\nsleep 999` });
  const { status, json } = await world.run("--check true --timeout 1s");

  expect([status, json.reason]).toEqual([1, "driver could not implement: It did not finish within 1s."]);
  expect(world.processes()).toEqual([]);
});

test("a stream that goes silent is ended at the idle limit and tried again", async () => {
  const world = faultWorld({ limits: { idle: "3s", backoff: "1ms" } });
  world.driveAs(
    "claude",
    `echo '{"type":"system","subtype":"init","session_id":"s1"}'
     [ $DESKMOOT_ATTEMPT = 1 ] && { ${EDIT}; setsid sleep 999 & sleep 999; }
     echo "$*" > ~/arguments
     echo '{"type":"result","subtype":"success","is_error":false,"result":"Done."}'`,
  );

  expect((await world.run("--check true --reviewer reviewer")).json).toMatchObject({
    outcome: "ready",
    rounds: 1,
  });
  expect(failureKinds(world.job("implement 1"))).toEqual(["stalled", undefined]);
  expect(world.read("home/arguments")).toContain("--resume s1");
  expect(world.processes()).toEqual([]);
});

test.each([
  ["hangs", "--check 'sleep 999' --timeout 3s", /did not end within its time limit.* is red too/],
  ["is not found", "--check no-such-program", /exited 127.* was not found.* is red too/],
])("a check that %s ends clearly and costs no round", async (_, flags, reason) => {
  const world = faultWorld();
  const paused = await world.run(flags);
  expect(paused).toMatchObject({ status: 3, json: { rounds: 0 } });

  const { status, json } = await world.cli(["resume", paused.json.root, "continue", "--json"]);
  expect(status).toBe(1);
  expect(json).toMatchObject({ outcome: "failed", rounds: 1, reason: expect.stringMatching(reason) });
  expect(world.processes()).toEqual([]);
});

test("a check that prints 200 MB needs little memory, and its log keeps both ends", async () => {
  const world = faultWorld();
  const check = "--check 'echo first; yes a line of output | head -c 200000000; echo last'";
  const { json } = await world.run(check, { env: { NODE_OPTIONS: "--max-old-space-size=48" } });

  expect(json.outcome).toBe("ready");
  const [{ log }] = json.checks;
  expect(statSync(log).size).toBeLessThan(8_000_000);
  expect(world.read(log).match(/^first|deskmoot cut|last\n$/g)).toEqual(["first", "deskmoot cut", "last\n"]);
});

test("writing to /dev/stdout or /dev/stderr loses nothing, and a child that holds them open delays nothing", async () => {
  const chatter = "echo one; echo two > /dev/stderr; echo three > /dev/stdout; sleep 999 &";
  const world = faultWorld({ driver: `${EDIT}; ${chatter}` });
  const { json } = await world.run(`--check '${chatter}'`);

  expect(world.job("implement 1").result.answer).toBe("one\nthree");
  expect(world.read(json.checks[0].log)).toBe("one\ntwo\nthree\n");
  expect(world.processes()).toEqual([]);
});
