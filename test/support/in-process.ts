import { existsSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { findRoute, tokenize } from "../../src/apps/cli/arguments.ts";
import { COMMANDS } from "../../src/apps/cli/commands.ts";
import { assignTokens, readInput } from "../../src/apps/cli/input.ts";
import { UsageError } from "../../src/base/refusal.ts";
import { describeFailure } from "../../src/commands/call/command.ts";
import { openCallersDesk } from "../../src/commands/call/open-desk.ts";
import { resolveTaskNames } from "../../src/commands/call/task-names.ts";
import { registry } from "../../src/registry.ts";
import { wordsOf } from "./world.ts";

/**
 * Runs command lines on the world's Desk without starting Node.js, for tests that need hundreds of them.
 * Each gives `{ status, output }`, or `{ status, error }` as `--json` would print it.
 */
export function inProcess(world, { cwd = world.home, onProgress = (_key, _step) => {} } = {}) {
  // Git is started with this process's environment.
  for (const name of Object.keys(process.env).filter((each) => each.startsWith("GIT_")))
    vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(world.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());

  const ignore = () => {};
  const place = { cwd, env: world.env, root: undefined };
  const context = {
    ...place,
    desk: (need) => openCallersDesk(place, need),
    registry,
    signal: new AbortController().signal,
    note: ignore,
    warn: ignore,
    progress: { update: onProgress, finish: ignore },
    stdin: async () => "",
    selfCommand: [process.execPath, world.program()],
  };

  const isProject = (word) => existsSync(join(world.desk, "work", word));

  return async function call(line) {
    const { entry, argv } = findRoute(COMMANDS, wordsOf(line));
    if (!entry) throw new Error(`No command answers to: ${line}`);

    const { default: command } = await entry.load();
    try {
      const { typed, surplus } = assignTokens(tokenize(argv, command.input), command.input, isProject);
      if (surplus.length > 0) throw new UsageError(`The command has no use for: ${surplus}`);

      const input = await readInput(command.input, typed, world.env);
      await resolveTaskNames(entry.name, command.input, input, context);
      const output = command.run
        ? await command.run(input, context)
        : await allOf(command.stream(input, context));
      return { status: command.exitStatus?.(output) ?? 0, output };
    } catch (thrown) {
      return describeFailure(thrown, "", { DESKMOOT_DEBUG: "1" });
    }
  };
}

async function allOf(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}
