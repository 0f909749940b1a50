import type { Project } from "../../../desk/projects/project.ts";
import type { Context } from "../../../engine/context.ts";
import { openGitHub } from "../api/client.ts";
import type { GitHub } from "../api/types.ts";

/** The project's repository on GitHub. */
export function gitHubOf(
  { repository, remote, github: settings }: Pick<Project, "remote" | "github"> & { repository: string },
  { env, signal, note }: Pick<Context, "env" | "signal" | "note">,
): Promise<GitHub> {
  return openGitHub({ repository, remote, settings, env, signal, note });
}
