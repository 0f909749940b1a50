import { join } from "node:path";
import { followProcess } from "../../src/process/follow.ts";
import { startProcess } from "../../src/process/start.ts";
import { outputTail } from "../../src/process/state.ts";
import { scratch } from "../support/scratch.ts";

/** A scratch world with the request for one supervised shell script. */
export function supervised(script, overrides = {}) {
  const world = scratch();
  const folder = join(world.root, "attempt é 1");
  const request = {
    folder,
    argv: ["sh", "-c", script],
    cwd: world.home,
    env: world.env,
    timeoutMs: 100_000,
    ...overrides,
  };

  const follow = (options = {}) =>
    followProcess(folder, { signal: new AbortController().signal, ...options });
  const output = (stream = "stdout") => outputTail(folder, stream, 2_000_000);

  return {
    world,
    folder,
    request,
    follow,
    output,
    start: () => startProcess(request),
    printed: (text) => world.waitFor(() => output().includes(text)),
    run(options = {}) {
      startProcess(request);
      return follow(options);
    },
  };
}

/** One child leaves the group, one drops its environment, and one ignores TERM. Prints `ready` when all run. */
export const STRAYS = `
  node -e 'require("child_process").spawn("sleep", ["999"], { detached: true, stdio: "ignore" }).unref()'
  env -i "$(command -v sleep)" 999 &
  (trap '' TERM; echo ready; exec sleep 999) &
`;
