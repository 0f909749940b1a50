import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { supervised } from "../../process/supervised.ts";
import { APPROVE, EDIT, failureKinds, faultWorld } from "./world.ts";

const once = (name, script) => `if mkdir ~/${name} 2>/dev/null; then ${script}; fi`;

test("deleted worktrees, a killed check and a stale lock cost no round, and pass nothing unchecked", async () => {
  const world = faultWorld({
    driver: `${EDIT}; ${once("driver", 'rm -r "$PWD"')}`,
    reviewer: `${once("reviewer", 'rm -r "$PWD"; exit 1')}; ${APPROVE}`,
    limits: { backoff: "1ms" },
  });
  const check = [once("deleted", 'rm -r "$PWD"; exit 0'), once("killed", "kill -9 $$"), "ls work-*"].join(
    "\n",
  );
  await world.tried(check);
  world.repository.write({ ".git/HEAD.lock": "" });

  const { error } = (await world.cli(["run", "Do the work", "--check", check, "--merge", "--json"])).json;
  expect(error.hint).toMatch(/rm \S+HEAD.lock\n.*deskmoot resume run-/);
  expect(world.repository.git("status", "--porcelain")).toBe("");

  world.repository.write({ ".git/HEAD.lock": null });
  expect((await world.cli("resume --json")).json).toMatchObject([{ outcome: "merged", rounds: 1 }]);
  expect(failureKinds(world.job("implement 1"))).toEqual(["interrupted", undefined]);
  expect(failureKinds(world.jobs().find(({ action }) => action === "review"))).toEqual(["died", undefined]);
  expect(failureKinds(world.job("check"))).toEqual(["died", "died", undefined]);
});

test.runIf(existsSync("/dev/full"))(
  "output that the disk had no room for is not taken as whole",
  async () => {
    const { folder, run } = supervised("echo lost", { route: "piped" });
    mkdirSync(folder);
    symlinkSync("/dev/full", join(folder, "stdout"));
    expect(await run()).toEqual({ how: "died" });
  },
);
