import { spawnSync } from "node:child_process";
import { test } from "vitest";
import which from "which";
import { isFull } from "../../support/size.ts";

const succeeds = ([program, ...args]) => spawnSync(program, args, { stdio: "ignore" }).status === 0;

const TRIAL =
  process.platform === "darwin"
    ? ["/usr/bin/sandbox-exec", "-p", "(version 1) (allow default)", "true"]
    : ["bwrap", "--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true"];

export const canConfine = succeeds(TRIAL);

/** Whoever runs the suite plays the other user in a user namespace, where the test's files are still theirs. */
function confinedAs(name, uid) {
  const isAlready = (process.getuid() === 0) === (uid === 0);
  const unshare = which.sync("unshare", { nothrow: true }) ?? "unshare";
  const launcher = isAlready ? [] : [unshare, "--user", `--map-user=${uid}`, `--map-group=${uid}`];
  return {
    name,
    confined: true,
    canRun: canConfine && (isAlready || succeeds([...launcher, ...TRIAL])),
    enter(world, settings?) {
      world.confine(settings);
      world.launcher.push(...launcher);
    },
  };
}

const AS_ROOT = confinedAs("confined as root", 0);
const AS_USER = confinedAs("confined as an ordinary user", 1000);
const CONFINED = isFull || !AS_USER.canRun ? [AS_ROOT, AS_USER] : [AS_USER];
const CONTROL = { name: "unconfined", confined: false, canRun: true, enter() {} };

/**
 * One test for each mode. The story calls `mode.enter(world, settings?)`, which takes what `world.confine` does,
 * and expects by `mode.confined`. With `control: false`, the unconfined one is left out.
 */
export function testInEachMode(title, story, { control = true } = {}) {
  for (const mode of control ? [...CONFINED, CONTROL] : CONFINED) {
    test.skipIf(!mode.canRun)(`${title} (${mode.name})`, () => story(mode));
  }
}
