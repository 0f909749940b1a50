import type { Project } from "../../desk/projects/project.ts";
import { openGitHub } from "../../services/github/client.ts";
import type { GitHub } from "../../services/github/types.ts";
import type { Context } from "../call/context.ts";

/** The project's repository on GitHub. */
export function gitHubOf(
  { repository, remote, github: settings }: Pick<Project, "remote" | "github"> & { repository: string },
  { env, signal, note }: Pick<Context, "env" | "signal" | "note">,
): Promise<GitHub> {
  return openGitHub({ repository, remote, settings, env, signal, note });
}
