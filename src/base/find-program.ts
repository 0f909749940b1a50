import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";

/** The full path of a program, named by a path or found on `PATH`. */
export function findProgram(executable: string, env: NodeJS.ProcessEnv): string | undefined {
  if (executable.startsWith("~/") && env.HOME) return findProgram(join(env.HOME, executable.slice(2)), env);
  if (executable.includes("/")) return [resolve(executable)].find(isProgram);

  // A relative entry of PATH would let whatever repository we stand in supply the agent.
  const folders = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, executable)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
