import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { readResult } from "../../../src/agents/result.ts";
import { reviewSetting } from "../../../src/features/tasks/read-review-setting.ts";
import { decide, FIX, refused, scriptedShop } from "../../features/run/scripted-shop.ts";

const RULE = "atdd-bun.review.behavioral-reconciliation";
const PACKAGE = "node_modules/@afokapu/atdd-bun";
const PROFILE = {
  "atdd-bun.yaml": "profiles: [coder, workflow]\n",
  ".gitignore": "node_modules\n",
  "plan/limit.yaml": "limit: 3\n",
};

const RECONCILED = {
  intent: { sources: ["plan/limit.yaml"], expected_behavior: "The limit is fixed." },
  exercise: { boundary: "limit.txt", evidence: [] },
  observed: { behavior: "It reads fixed." },
  reconciliation: {
    intent_matches_runtime: true,
    proof_matches_intent: true,
    missing_behavior: [],
    unexpected_behavior: [],
    drift: [],
  },
  confidence: 0.9,
};
const RECONCILE = `echo '${JSON.stringify({ decision: "approved", summary: "Agrees.", ...RECONCILED })}'`;

const GATES = '#!/bin/sh\nif [ -e untraced ]; then echo "untraced has no plan" >&2; exit 1; fi\n';

/** The files of a stand-in for ATDD Bun's package, whose convention says where it is. */
function packageAt(folder, where) {
  return {
    [join(folder, "package.json")]: JSON.stringify({ name: "@afokapu/atdd-bun", version: `1.0.0-${where}` }),
    [join(folder, `conventions/atdd-bun.review/${RULE}.convention.yaml`)]: `from: ${where}\nlast: line\n`,
  };
}

function governedShop() {
  const shop = scriptedShop({ files: PROFILE });
  shop.repo.write({ ...packageAt(PACKAGE, "primary"), "node_modules/.bin/atdd-bun": GATES });
  return shop;
}

function attempts(shop, { task }) {
  return load(shop.read(join(shop.desk, `work/shop/tasks/${task}.reviews.yaml`))).attempts;
}

test("under the profile the gates are a check, the review must reconcile, and a later commit voids it", async () => {
  const shop = governedShop();
  const gate = join(shop.repo.path, "node_modules/.bin/atdd-bun");
  const ownGates = "mkdir -p node_modules/.bin; ln -s /bin/true node_modules/.bin/atdd-bun";
  shop.next("coder", `${FIX}; touch untraced; ${ownGates}`, "mv untraced plan/more.yaml");
  shop.next("critic", decide("approved"), RECONCILE);

  const run = await shop.run();
  expect(run).toMatchObject({ exit: 0, outcome: "ready", rounds: 2 });
  expect(shop.heard("coder")).toContain("untraced has no plan");
  expect(shop.heard("critic", 1)).toMatch(
    /from: primary\nlast: line[\s\S]*## Goal[\s\S]*plan\/limit.yaml[\s\S]*atdd-bun` exited 0[\s\S]*\+fixed/,
  );
  expect(readResult(shop.heard("critic", 1))).toBeUndefined();
  expect(shop.heard("critic")).toMatch(/could not be used[\s\S]*"intent" is missing/);
  expect(attempts(shop, run)).toMatchObject([
    {
      delivery_head: run.commit,
      convention: { rule_id: RULE, package_version: "1.0.0-primary" },
      input: {
        plan_artifacts: ["plan/limit.yaml", "plan/more.yaml"],
        deterministic_gates: ["sh check.sh", gate],
      },
      result: { decision: "APPROVE", ...RECONCILED },
    },
  ]);

  shop.repo.git("-C", run.worktree, "commit", "--allow-empty", "--message", "Late");
  const done = ["task", "done", "shop", run.task, "--by", "main@shop"];
  expect(await shop.json(done)).toMatchObject(refused("stale-approval"));
  expect(await shop.land(run, "--accept", "Trust me")).toMatchObject(refused("stale-approval"));
  expect((await shop.cli(["task", "gate", "shop", run.task, "--json"])).json.missing).toHaveLength(3);

  shop.next("critic", RECONCILE);
  expect(await shop.json(["agent", "review", "critic", "--task", `shop/${run.task}`])).toMatchObject({
    exit: 0,
  });
  expect(shop.heard("critic")).toMatch(/from: primary[\s\S]*## Goal[\s\S]*"reconciliation"/);
  expect(shop.heard("critic")).not.toContain("Deskmoot ran these");
  expect(attempts(shop, run)[1]).toMatchObject({ convention: { rule_id: RULE }, result: RECONCILED });

  shop.next("critic", RECONCILE);
  expect(await shop.again(run, "--merge")).toMatchObject({ outcome: "merged" });
});

test("a driver cannot turn the profile off, and an approval that never reconciles is none", async () => {
  const shop = governedShop();
  shop.next("coder", `${FIX}; echo 'profiles: []' > atdd-bun.yaml`);

  const run = await shop.run("--merge");
  expect(run).toMatchObject({ exit: 1, outcome: "failed" });
  expect(shop.exists(join(shop.desk, `work/shop/tasks/${run.task}.reviews.yaml`))).toBe(false);
  expect(shop.turns("critic")).toBe(2);

  shop.next("critic", RECONCILE);
  const again = await shop.again(run, "--merge");
  expect(again).toMatchObject({ outcome: "paused", reason: expect.stringContaining("atdd-bun.yaml") });
  expect(await shop.land(run, "--accept", "We leave it")).toMatchObject({ outcome: "merged" });
});

test("without ATDD Bun the convention is ours, and the record holds only what the reviewer said", async () => {
  const shop = scriptedShop();
  const [attempt] = attempts(shop, await shop.run());

  expect(attempt.convention.rule_id).toBe("deskmoot.review.behavior");
  expect(attempt.result).toEqual({ decision: "APPROVE", rationale: "As I see it." });
  expect(attempt.routing).toMatchObject({ classification: "SYSTEM", confidence: 0 });
  expect(shop.heard("critic")).toMatch(/## How to review[\s\S]*## Goal/);
  expect(shop.heard("critic")).not.toContain("reconciliation");
});

test("program and convention come from the primary checkout, its source or PATH, never from a seat", async () => {
  const shop = scriptedShop({ files: PROFILE });
  const [primary, seat] = [shop.repo.path, join(shop.root, "seat")];
  shop.repo.git("worktree", "add", "--detach", seat);
  shop.write({ ...packageAt("seat", "seat"), "seat/bin/atdd-bun": GATES, "seat/bin/bun": GATES });

  async function found() {
    const env = { PATH: `${seat}/bin:${shop.bin}` };
    const { gateCommand, convention } = await reviewSetting(
      { repository: { primary } },
      { commit: "HEAD" },
      env,
    );
    return [gateCommand.replaceAll(shop.root, ""), convention.package_version];
  }

  await expect(found()).rejects.toMatchObject({ code: "no-atdd-bun" });

  shop.write({ ...packageAt("global", "path"), "global/src/cli.ts": GATES, "bin/bun": GATES });
  symlinkSync(join(shop.root, "global/src/cli.ts"), join(shop.bin, "atdd-bun"));
  expect(await found()).toEqual(["/bin/atdd-bun", "1.0.0-path"]);

  shop.repo.write(packageAt(".", "source"));
  expect(await found()).toEqual(["/bin/bun /shop/src/cli.ts", "1.0.0-source"]);

  shop.repo.write({ ...packageAt(PACKAGE, "primary"), "node_modules/.bin/atdd-bun": GATES });
  expect(await found()).toEqual(["/shop/node_modules/.bin/atdd-bun", "1.0.0-primary"]);
});
