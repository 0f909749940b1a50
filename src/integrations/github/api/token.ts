import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { isPlainKey } from "../../../base/http/plain-key.ts";
import { Refusal } from "../../../base/refusal.ts";
import { type GitHubPlace, isCloud } from "./locate.ts";

const CLOUD_VARIABLES = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_VARIABLES = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

export async function findToken(place: GitHubPlace, env: NodeJS.ProcessEnv): Promise<string> {
  const variables = tokenVariables(place, env);
  const token = variables.map((name) => env[name]?.trim()).find(Boolean) ?? (await askGh(place.host, env));
  if (token && isPlainKey(token)) return token;

  const cause = token ? "holds a space or another character that no token has" : "is missing";
  throw new Refusal("github-token", `The GitHub token for ${place.host} ${cause}.`, {
    hint: `Set ${variables[0]}, or run: gh auth login --hostname ${place.host}`,
  });
}

/** As in `gh`, GH_TOKEN is for GitHub's own cloud. It goes elsewhere only if the environment itself says so. */
export function tokenVariables({ api, host }: GitHubPlace, env: NodeJS.ProcessEnv): string[] {
  if (isCloud(host)) return CLOUD_VARIABLES;

  const named = env.GH_HOST?.toLowerCase() === host || env.GITHUB_API_URL?.replace(/(?<!\/)\/+$/, "") === api;
  return named ? [...SERVER_VARIABLES, ...CLOUD_VARIABLES] : SERVER_VARIABLES;
}

async function askGh(host: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const asked = promisify(execFile)("gh", ["auth", "token", "--hostname", host], { env, timeout: 30_000 });
  return (await asked.catch(() => undefined))?.stdout.trim();
}
