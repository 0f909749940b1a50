import { join } from "node:path";
import { dump } from "js-yaml";
import { quote } from "shell-quote";

const AGENTS = { claude: "claude", codex: "codex", sonnet: "claude" };

/** Gives the world's Desk scripted agents that report usage. `claude` and `sonnet` report cost too. */
export function stage(world) {
  const executable = join(world.root, "actor");
  const models = Object.entries(AGENTS).map(([id, runtime]) => ({ id, runtime, executable }));
  world.write({
    [executable]: `#!/bin/sh\nexec node ${quote([join(import.meta.dirname, "actor.mjs")])} "$@"\n`,
    [join(world.desk, "models.yaml")]: dump({ schema: "atdd-workflow/models/v1", models }),
  });
  let plays = 0;

  /** Runs a command line, during which the agents play `turns` (see actor.mjs), and gives its JSON. */
  return async function act(args, { repo, turns = [], exit = 0 } = {}) {
    const PLAY = join(world.root, "plays", String(++plays));
    world.write({ [PLAY]: JSON.stringify(turns) });

    const line = Array.isArray(args) ? [...args, "--json"] : `${args} --json`;
    const { status, stdout, stderr } = await world.cli(line, {
      cwd: repo?.path ?? world.home,
      env: { PLAY },
    });
    if (status !== exit) throw new Error(`Exit ${status} of: ${line}\n${stdout}\n${stderr}`);
    return JSON.parse(stdout);
  };
}

export const implemented = (says, files, cost?) => ({
  says,
  files,
  cost,
  runs: "node test.js",
  result: { decision: "implemented" },
});

export const judged = (decision, says, findings = [], cost?) => ({
  says,
  cost,
  runs: "git diff main",
  result: { decision, findings },
});
