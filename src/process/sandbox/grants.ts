import { existsSync } from "node:fs";
import { join } from "node:path";
import { dataFolder } from "../../desk/locate.ts";
import { findProject } from "../../desk/projects/project.ts";
import { combineGrants, type Grants } from "../../desk/sandbox-settings.ts";
import { readSettings } from "../../desk/settings.ts";
import { writeWhole } from "../../store/write.ts";
import type { SandboxRequest } from "./rules.ts";

/** Undefined where the sandbox is off. */
export function readGrants({
  desk,
  env,
  project,
}: Pick<SandboxRequest, "desk" | "env" | "project">): Grants | undefined {
  if (!combineGrants([env.DESKMOOT_SANDBOX]) || isTurnedOffHere(env)) return undefined;
  const own = project === undefined ? undefined : findProject(desk, project)?.sandbox;
  return combineGrants([readSettings(desk).sandbox, own]);
}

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
