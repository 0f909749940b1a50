import { posix } from "node:path";
import { commandsIn } from "../shell-words.ts";
import { followCommand } from "./follow-command.ts";
import { type Reader, Trail } from "./trail.ts";

export type { Reader };

const DEFINING_NAME =
  /^(package\.json|composer\.json|pnpm-workspace\.yaml|\.?[^.]+|\.yarnrc\.yml|makefile\..+|.+\.(\w*sh|mk|make|just|inc))$/i;

/**
 * A phrase for each way in which a branch changed what the check commands run. Only the base's definitions
 * are followed: whatever else the branch's lead to, they first differ at something on that way.
 */
export async function changesToChecks(
  commands: string[],
  changed: string[],
  before: Reader,
  after: Reader,
  folder = ".",
): Promise<string[]> {
  const named = new Set(commands.flatMap(commandsIn).flatMap(programsNamed));
  const suspects = changed.filter((path) => {
    const name = posix.basename(path);
    return DEFINING_NAME.test(name) || named.has(name);
  });
  if (suspects.length === 0) return [];

  const trail = new Trail(suspects, before, after);
  for (const command of commands) await followCommand(trail, command, folder);
  return [...trail.changes];
}

/** The file that a command runs is a script whatever its name ends in. */
function programsNamed([program = "", script = ""]: string[]): string[] {
  return [posix.basename(/(^|\/)(ba|da|z)?sh$/.test(program) ? script : program)];
}
