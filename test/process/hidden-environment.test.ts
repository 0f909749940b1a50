import { join } from "node:path";
import { expect, test } from "vitest";
import which from "which";
import { PROJECT_ROOT } from "../../scripts/bundle.mjs";
import { MEMBERS_FILE, membersFromLsof } from "../../src/process/markers.ts";
import { processMarker, processState, readProcessFile } from "../../src/process/state.ts";
import { sourceProgram } from "../support/source-program.ts";
import { supervised } from "./supervised.ts";

// macOS shows no environment for its own programs. Elsewhere, an emptied one looks the same from outside.
const HIDDEN = `env -i PATH="$PATH" setsid sh -c 'echo $$ ready; sleep 999; exit'`;

test("a program whose environment cannot be read is ended after its wrapper was killed", async () => {
  const { world, folder, start, printed, follow, output } = supervised(`${HIDDEN} & wait`);
  start();
  await printed("ready");
  process.kill(-Number(readProcessFile(folder, "pid")), "SIGKILL");
  await world.waitFor(() => processState(folder) === "died");

  if (which.sync("lsof", { nothrow: true }))
    expect(membersFromLsof(join(folder, MEMBERS_FILE))).toContain(Number.parseInt(output(), 10));
  expect(await follow()).toEqual({ how: "died" });
  expect(world.processes()).toEqual([]);
});

test("the wrapper ends such a program with nobody following", async () => {
  const { world, start, printed } = supervised(`${HIDDEN} & until [ -e go ]; do sleep 0.02; done`);
  start();
  await printed("ready");
  world.write({ "home/go": "" });
  await world.waitFor(() => world.processes().length === 0);
});

test("an orphan with no environment still knows its job", async () => {
  const { world, folder, request, start, printed, output, follow } = supervised("");
  const program = sourceProgram(
    world,
    `import { ancestorsMarkers } from "${PROJECT_ROOT}/src/process/markers.ts";
    console.log(ancestorsMarkers().join(" "), "told");`,
  );
  request.argv = ["sh", "-c", `(env -i "$(command -v setsid)" "$@" &); sleep 999`, "sh", ...program];
  start();
  await printed("told");
  expect(output()).toContain(processMarker(folder));
  await follow({ signal: AbortSignal.abort() });
});
