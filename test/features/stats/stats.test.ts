import { chmodSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { expect, test } from "vitest";
import { decide, FIX, scriptedShop } from "../run/scripted-shop.ts";

const USAGE = { input_tokens: 1_000_000, cached_input_tokens: 900_000, output_tokens: 100_000 };
const CODEX_ANSWER = [
  { type: "item.completed", item: { type: "agent_message", text: "Fix the limit" } },
  { type: "turn.completed", usage: USAGE },
].map((event) => `echo '${JSON.stringify(event)}'`);

test("stats counts real runs, and a price turns tokens into an estimate that bounds a run", async () => {
  const shop = scriptedShop();
  const portfolio = join(shop.desk, "models.yaml");
  const { models } = load(shop.read(portfolio));
  const executable = join(shop.root, "codex");
  shop.write({
    [executable]: ["#!/bin/sh", "cat > /dev/null", "echo $DESKMOOT_JOB > note", ...CODEX_ANSWER].join("\n"),
  });
  chmodSync(executable, 0o755);
  const setPrice = (price) =>
    shop.write({
      [portfolio]: dump({ models: [...models, { id: "codex", executable, ...(price && { price }) }] }),
    });
  const stats = async (...flags) => (await shop.cli(["stats", ...flags])).stdout;

  setPrice(undefined);
  shop.next("coder", "echo broken > limit.txt", FIX);
  shop.next("critic", decide("approved"));
  expect(await shop.run("--merge")).toMatchObject({ outcome: "merged" });
  await shop.run("--agent", "codex", "--reviewer", "critic");

  expect(await stats()).toMatch(/codex +1 +100% \(1\/1\) +1\.0 \(1\) +0 +- +- +0 +\S+ +unknown\n/);
  expect(await stats("--since", "1w")).toContain("codex reported tokens but no cost");

  setPrice({ input: 2, cached_input: 0.2, output: 10 });
  expect(await stats("--repo", "shop")).toMatch(
    /total +2 +50% \(1\/2\) .* 0\/1 .* at least \$1\.38 \(estimate\)/,
  );
  expect(JSON.parse(await stats("--json")).agents).toMatchObject([
    { agent: "coder", tasks: 1, first_pass: 0, rounds: 2, landed: 1, reverted: 0 },
    { agent: "codex", tasks: 1, first_pass: 1, landed: 0, usage: { cost_usd: 1.38, estimated_usd: 1.38 } },
    { agent: "critic", tasks: 0, reviews: { count: 2 } },
  ]);

  const bounded = await shop.cli(["run", "Again", "--check", "true", "--agent", "codex", "--max-cost", "1"]);
  expect(bounded.status).toBe(1);
  expect(bounded.stdout).toContain("$1.38 (estimate)");
  expect(bounded.stdout).toContain("$1.38 of it estimated");

  setPrice({ input: 2, cached: 0.2, output: 10 });
  expect((await shop.cli(["stats"])).stderr).toMatch(/models\.yaml.*cached_input/s);
  expect((await shop.cli(["stats", "--since", "7"])).status).toBe(2);
});
