import { dump } from "js-yaml";

/** `paid` stands in for Claude Code, and each of its turns costs 40 cents. `silent` reports nothing. */
export function withPrices(world, before = "true") {
  const spent = { inputTokens: 9, outputTokens: 1, cacheReadInputTokens: 0, cacheCreationInputTokens: 0 };
  const result = { type: "result", subtype: "success", is_error: false, result: "Done." };
  const line = JSON.stringify({ ...result, modelUsage: { model: { ...spent, costUSD: 0.4 } } });
  const paid = `${world.root}/paid`;
  const models = [
    { id: "paid", runtime: "claude", executable: paid },
    {
      id: "silent",
      runtime: "command",
      executable: "echo",
      args: ['{"decision":"approved","summary":"Fine."}'],
    },
  ];
  world.write({
    [paid]: `#!/bin/sh\nread -r prompt\n${before}\necho '${line}'\n`,
    [`${world.desk}/models.yaml`]: dump({ schema: "atdd-workflow/models/v1", models }),
  });
  return world;
}
