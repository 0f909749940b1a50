import { join } from "node:path";
import { createWorld } from "../test/support/world.ts";
import { timeProgram } from "./measure.ts";

const PROGRAM = join(import.meta.dirname, "../dist/deskmoot.js");

export type Bench = ReturnType<typeof createBench>;

/** What a topic works in: the tests' scratch world around the real build, and a stopwatch. */
export function createBench() {
  const world = createWorld(() => PROGRAM);
  const time = (argv: string[], cwd = world.home) => timeProgram(argv, { cwd, env: world.env });

  return {
    ...world,
    time,
    timeCli: (args: string[], cwd?: string) => time([process.execPath, PROGRAM, ...args], cwd),
    timeBareNode: () => time([process.execPath, "-e", "0"]),
  };
}
