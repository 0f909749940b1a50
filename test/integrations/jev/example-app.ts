import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { standInLinear } from "../linear/stand-in.ts";
import { standInJev } from "./stand-in.ts";

export const APPROVAL = {
  intent: { sources: ["the task"], expected_behavior: "A payment is retried." },
  exercise: { boundary: "the program", evidence: ["ran it"] },
  observed: { behavior: "It was retried." },
  reconciliation: {
    intent_matches_runtime: true,
    proof_matches_intent: true,
    missing_behavior: [],
    unexpected_behavior: [],
    drift: [],
  },
  decision: "APPROVE",
  rationale: "It does what was asked.",
  confidence: 0.9,
};

export const TASK = "example-app runtime-rollout";
export const COORDINATOR = "--by coordinator@example-app";

/** A Git-backed Desk, a repository, and stand-ins for Jev and Linear. `heard` keeps all that commands print. */
export async function exampleApp(files = {}) {
  const world = scratch();
  const repo = world.repository(
    {
      "src/payment/retry.ts": "export const tries = 1;\n",
      "src/profile/avatar.ts": "export const size = 64;\n",
      ".gitignore": "node_modules\n",
      ...files,
    },
    { name: "example-app" },
  );
  const jev = await standInJev(world);
  const linear = await standInLinear(world);
  world.write({ "linear.yaml": world.read("linear.yaml").replace("[shop]", "[demo, example-app]") });
  const heard = [];

  async function exits(expected, line, options?) {
    const result = await world.cli(line, options);
    heard.push(result.stdout, result.stderr);
    expect(result.status, `${line}\n${result.stdout}${result.stderr}`).toBe(expected);
    return result;
  }
  const ok = (line, options?) => exits(0, line, options);

  function script(path, script) {
    world.write({ [path]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(world.root, path), 0o755);
  }

  await ok(`init ${world.desk} --git`);
  await ok("project init example-app");
  await ok(`project configure example-app --repository ${repo.path} --worktree-root ${world.root}/trees`);

  /** Takes the task as far as `review`, and gives its worktree. */
  async function submit() {
    const driver = "--by driver.runtime@example-app";
    await ok(`spawn example-app coordinator main --worktree ${repo.path}`);
    await ok("spawn example-app driver runtime");
    await ok(
      `task add ${TASK} --title 'Complete runtime rollout' --coordinator coordinator@example-app ` +
        "--assignee driver.runtime@example-app --done-when 'Checks pass'",
    );
    await ok(`task start ${TASK} ${driver}`);
    const worktree = world.checkout("trees/runtime");
    worktree.commit({ "src/payment/retry.ts": "export const tries = 3;\n" });
    await ok(`task prove ${TASK} ${driver} --item 1 --proof 'CI run 42'`);
    await ok(`task review ${TASK} ${driver}`);
    return worktree;
  }

  return { ...world, repo, jev, linear, heard, exits, ok, script, submit };
}
