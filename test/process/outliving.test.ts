import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PROJECT_ROOT } from "../../scripts/bundle.mjs";
import { outputSize, processState, readProcessFile } from "../../src/process/state.ts";
import { trimOutput } from "../../src/process/trim.ts";
import { isLocked } from "../../src/store/lock.ts";
import { sourceProgram } from "../support/source-program.ts";
import { STRAYS, supervised } from "./supervised.ts";

/** Starts and follows the request in a process of its own, which also takes a lock for it. */
function runner({ world, request }) {
  const program = sourceProgram(
    world,
    `
    import { followProcess } from "${PROJECT_ROOT}/src/process/follow.ts";
    import { startProcess } from "${PROJECT_ROOT}/src/process/start.ts";
    import { tryLock } from "${PROJECT_ROOT}/src/store/lock.ts";
    const request = JSON.parse(process.argv[2]);
    startProcess({ ...request, holds: [tryLock("held.lock")] });
    let lines = 0;
    const ending = await followProcess(request.folder, { signal: new AbortController().signal, onLine: () => lines++ });
    console.log(JSON.stringify({ ending, lines, megabytes: process.resourceUsage().maxRSS / 1024 }));`,
  );
  return world.spawn([...program, JSON.stringify(request)]);
}

async function killRunnerOf(attempt) {
  const live = runner(attempt);
  await attempt.printed("ready");
  live.kill("SIGKILL");
  await live.finished;
}

test("a process outlives its killed runner, keeps its locks, and is followed from its first line", async () => {
  const attempt = supervised(`${STRAYS} until [ -e go ]; do sleep 0.02; done; echo done; exit 4`);
  const { world, folder } = attempt;
  await killRunnerOf(attempt);
  expect(processState(folder)).toBe("alive");
  expect(isLocked(join(world.home, "held.lock"))).toBe(true);

  world.write({ "home/go": "" });
  await world.waitFor(() => processState(folder) === "finished" && world.processes().length === 0);
  expect(isLocked(join(world.home, "held.lock"))).toBe(false);

  const lines = [];
  expect(await attempt.follow({ onLine: (line) => lines.push(line) })).toEqual({ how: "exited", status: 4 });
  expect(lines).toEqual(["ready", "done"]);
});

test("it is held to its deadline with nobody following", async () => {
  const { world, folder, start, follow } = supervised(`${STRAYS} trap '' TERM; sleep 999`, {
    timeoutMs: 1000,
  });
  start();
  await world.waitFor(() => processState(folder) === "finished" && world.processes().length === 0);
  expect(await follow()).toEqual({ how: "timeout" });
});

test("and with a follower", async () => {
  const { world, run } = supervised("sleep 999", { timeoutMs: 100 });
  expect(await run()).toEqual({ how: "timeout" });
  expect(world.processes()).toEqual([]);
});

test("when its wrapper is killed too, it has died, and what is left of it is ended", async () => {
  const attempt = supervised(`${STRAYS} wait`);
  await killRunnerOf(attempt);
  process.kill(Number(readProcessFile(attempt.folder, "pid")), "SIGKILL");

  await attempt.world.waitFor(() => processState(attempt.folder) === "died");
  expect(await attempt.follow()).toEqual({ how: "died" });
  expect(attempt.world.processes()).toEqual([]);
});

test("200 MB of output, half of it one line, is followed in bounded memory and cut to its ends", async () => {
  const print = `
    const { writeSync } = require("fs");
    writeSync(1, "first\\n");
    for (let n = 0; n < 100; n++) writeSync(1, "x".repeat(1e6));
    for (let n = 0; n < 100; n++) writeSync(1, ("y".repeat(999) + "\\n").repeat(1000));
    writeSync(1, "last\\n");`;
  const attempt = supervised("", { argv: [process.execPath, "-e", print] });

  const { ending, lines, megabytes } = (await runner(attempt).finished).json;
  expect([ending, lines]).toEqual([{ how: "exited", status: 0 }, 100_001]);
  expect(megabytes).toBeLessThan(170);

  trimOutput(attempt.folder);
  expect(outputSize(attempt.folder, "stdout")).toBeLessThan(6_000_000);
  const kept = readFileSync(join(attempt.folder, "stdout"), "utf8");
  expect(kept.slice(0, 70)).toMatch(/^first\n\[deskmoot cut [\d,]+ bytes of output here\]\ny/);
  expect(kept.slice(-7)).toBe("y\nlast\n");
});
