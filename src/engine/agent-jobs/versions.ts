import { realpathSync, statSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { programVersion } from "../../agents/installed.ts";
import { textOf } from "../../agents/user-files.ts";
import { digest } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { dataFolder } from "../../desk/locate.ts";
import { PORTFOLIO_FILE } from "../../desk/portfolio.ts";
import { writeWhole } from "../../store/write.ts";
import { fleetAgents } from "../fleet.ts";
import type { AvailableAgent } from "./agents.ts";

/**
 * The words that start the runtime itself: its program, or a launcher and what that is given, as in
 * `npx -y @openai/codex`. Any other program would tell its own version, or take `--version` for a job.
 */
export function runtimeCommand({ program, args, adapter }: AvailableAgent): string[] | undefined {
  const name = adapter.program?.name ?? "";
  const words = [program, ...args];
  const options = words.findIndex((word) => /^-(?!y$|-yes$)/.test(word));
  const position = words.slice(0, options < 0 ? undefined : options).findIndex((word) =>
    basename(word)
      .toLowerCase()
      .split(/[^a-z]+/)
      .includes(name),
  );
  return name && position >= 0 ? words.slice(0, position + 1) : undefined;
}

/** Why this version will not do, if it is below the runtime's minimum. */
export function tooOld({ name, adapter }: AvailableAgent, version: string): Refusal | undefined {
  const { title, program } = adapter;
  // A build from source calls itself 0.0.0.
  if (!program || version.startsWith("0.0.0")) return undefined;
  if (version.localeCompare(program.minimum, "en", { numeric: true }) >= 0) return undefined;

  const message = `Agent ${name} is ${title} ${version}, and Deskmoot needs ${program.minimum} or later.`;
  return new Refusal("old-agent", message, {
    hint: `Update it (${program.install}), or give its entry \`enabled: false\` in ${PORTFOLIO_FILE}.`,
  });
}

/**
 * Refuses an agent that is too old. Asking takes up to seconds, so a pass is remembered until the program's file
 * changes. A refusal is not, since an update behind a version manager's shim changes no file that we know.
 */
export async function requireMinimumVersion(agent: AvailableAgent, env: NodeJS.ProcessEnv): Promise<void> {
  const command = runtimeCommand(agent);
  // On a fleet, the worker has the program and asks it.
  if (!command || fleetAgents(env)) return;

  const record = join(dataFolder(env), "agent-versions", digest(command.join("\n"), 12));
  const identity = JSON.stringify([
    agent.adapter.program?.minimum,
    ...command.filter(isAbsolute).map(fileIdentity),
  ]);
  if (textOf(record) === identity) return;

  const version = await programVersion(command, env);
  const refusal = version && tooOld(agent, version);
  if (refusal) throw refusal;
  writeWhole(record, identity);
}

/** npm gives every file the same time of modification, so the time of the last change of status is used. */
function fileIdentity(path: string): unknown {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && [realpathSync(path), stats.ino, stats.size, stats.ctimeMs];
}
