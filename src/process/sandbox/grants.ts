import { existsSync } from "node:fs";
import { join } from "node:path";
import { dataFolder } from "../../desk/locate.ts";
import { writeWhole } from "../../store/write.ts";

/** It lies outside every Desk, so that `sync` takes the answer to no other machine. */
export function turnedOffFile(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), "sandbox-off");
}

/** Whether the user has agreed to go on without a sandbox on this machine. */
export function isTurnedOffHere(env: NodeJS.ProcessEnv): boolean {
  return existsSync(turnedOffFile(env));
}

export function turnOffHere(env: NodeJS.ProcessEnv): void {
  writeWhole(turnedOffFile(env), "Deskmoot runs jobs without a sandbox while this file exists.\n");
}
