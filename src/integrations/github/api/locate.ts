import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { isPlainKey, plainSecureUrl } from "../../../base/http.ts";
import { Refusal } from "../../../base/refusal.ts";
import { askGit, gitLine } from "../../../git/git.ts";
import { addressOf } from "../../../git/repository.ts";
import type { GitHubSettings } from "./types.ts";

const OWNER_AND_REPO = /^([\w-][\w.-]*)\/(?!\.+$)([\w.-]+)$/;

const CLOUD_VARIABLES = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_VARIABLES = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

export interface GitHubPlace {
  /** Without a closing slash. */
  api: string;
  /** The name that `gh` knows the server by. */
  host: string;
  owner: string;
  repo: string;
}

export async function locateGitHub(
  folder: string,
  remote: string,
  settings: GitHubSettings,
  env: NodeJS.ProcessEnv,
): Promise<GitHubPlace> {
  // `insteadOf` may spell out a short name, or lead to a mirror, so the URL as written comes first.
  const written = await askGit(folder, ["config", "--get", `remote.${remote}.url`], { env });
  const namesServer = written === undefined || addressOf(written)?.host.includes(".");
  const url = namesServer ? written : await gitLine(folder, ["remote", "get-url", "--", remote], { env });
  return placeOf(remote, url, settings, env);
}

/** The remote's URL may hold a password, so no message repeats it. */
export function placeOf(
  remote: string,
  url: string | undefined,
  settings: GitHubSettings,
  env: NodeJS.ProcessEnv,
): GitHubPlace {
  const address = url === undefined ? undefined : addressOf(url);
  const [, owner, repo] = OWNER_AND_REPO.exec(settings.repository ?? address?.path ?? "") ?? [];
  if (!owner || !repo) {
    const cause = settings.repository
      ? `github.repository is "${settings.repository}", which is not owner/repo.`
      : `The remote ${remote} ${url ? "names no repository on GitHub" : "does not exist"}.`;
    throw new Refusal("github-repository", cause, {
      hint: "Set `github: {repository: OWNER/REPO}` or `remote` in project.yaml.",
    });
  }

  const server = address?.host.replace(/^(ssh|www)\.(?=github\.com$)/, "") ?? "github.com";
  const api = checkedApi(settings.api_url ?? usualApi(server, env));
  const host = api.host.replace(/^api\.(github\.com|.+\.ghe\.com)$/, "$1");
  return { api: api.href.replace(/(?<!\/)\/+$/, ""), host, owner, repo };
}

function isCloud(host: string): boolean {
  return host === "github.com" || host.endsWith(".ghe.com");
}

/** A remote alone does not show that its host is a GitHub, or that the user's token is meant for it. */
function usualApi(host: string, env: NodeJS.ProcessEnv): string {
  if (isCloud(host)) return `https://api.${host}`;
  if (host === env.GH_HOST?.toLowerCase()) return `https://${host}/api/v3`;

  const { GITHUB_API_URL: named = "" } = env;
  if (URL.parse(named)?.hostname === host) return named;
  throw new Refusal("github-host", `The remote is on ${host}, which is not known to be a GitHub.`, {
    hint: `Set github.api_url in project.yaml: https://${host}/api/v3 for GitHub Enterprise Server, or https://api.github.com if ${host} is an SSH alias.`,
  });
}

function checkedApi(text: string): URL {
  const url = plainSecureUrl(text);
  if (url) return url;
  throw new Refusal("github-api-url", "github.api_url must be a plain https URL, or http on this machine.", {
    hint: "For GitHub Enterprise Server it is https://HOST/api/v3.",
  });
}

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
