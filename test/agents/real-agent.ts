import { spawnSync } from "node:child_process";
import { dump, load } from "js-yaml";
import { onTestFinished } from "vitest";
import { writeFiles } from "../support/repository.ts";
import { type Script, startModelServer } from "./model-server.ts";
import { setup as acp } from "./setups/acp.ts";
import { setup as claude } from "./setups/claude.ts";
import { setup as codex } from "./setups/codex.ts";
import { setup as gemini } from "./setups/gemini.ts";
import { setup as opencode } from "./setups/opencode.ts";
import { setup as pi } from "./setups/pi.ts";

const SETUPS = { claude, codex, pi, gemini, opencode, acp };

export const REAL_RUNTIMES = Object.keys(SETUPS);

/**
 * Adds a real agent CLI to the end of the portfolio of a `scratch()` world, under its runtime's name, with
 * `script` for its model. Gives the model's server, whose `exchanges` hold what the CLI sent, and the `entry`.
 *
 *     await realAgent(world, "claude", inOrder({ write: "a.txt", content: "a\n" }, { say: "Done." }));
 */
export async function realAgent(world, runtime, script: Script) {
  const { dialect, configure } = SETUPS[runtime];
  const server = await startModelServer(dialect, script);
  onTestFinished(() => server.close());

  const { entry, env, files } = configure({ url: server.url, home: world.home });
  Object.assign(world.env, env);
  writeFiles(world.home, files);
  addToPortfolio(world, { id: runtime, runtime, ...entry });
  return { ...server, entry };
}

function addToPortfolio(world, entry) {
  const file = `${world.desk}/models.yaml`;
  const models = world.exists(file) ? load(world.read(file)).models : [];
  world.write({ [file]: dump({ schema: "atdd-workflow/models/v1", models: [...models, entry] }) });
}

/** On Linux, Codex's sandbox needs user namespaces, which many containers withhold. */
export function codexSandboxStarts() {
  return process.platform !== "linux" || spawnSync("unshare", ["-Urm", "true"]).status === 0;
}
