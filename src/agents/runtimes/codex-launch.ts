import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as v from "valibot";
import type { Launch, LaunchRequest, Mode, Needs, State, Usage } from "../adapter.ts";
import { applyChoice, withoutOptions } from "../arguments.ts";
import { firstGroups, inHome, lastRecords, sessionFiles, textOf } from "../user-files.ts";

const SANDBOXES: Record<Mode, string> = {
  read: "read-only",
  edit: "workspace-write",
  full: "danger-full-access",
};

const MODE_SWITCHES = [
  "--dangerously-bypass-approvals-and-sandbox",
  "--yolo",
  "--full-auto",
  "--approve-for-me",
  "--trust",
  "--dangerously-bypass-hook-trust",
];
/** `codex exec` refuses these, which an entry may well have for its live seats. */
const INTERFACE_SWITCHES = ["--search", "--no-alt-screen"];
export const CODEX_CHOICE = { model: ["--model", "-m"] };
const OWN_OPTIONS = {
  switches: [...MODE_SWITCHES, ...INTERFACE_SWITCHES, "--worktree"],
  valued: ["--sandbox", "-s", "--ask-for-approval", "-a", "--cd", "-C"],
};

/** These tools fail when they cannot write their cache, and the user's own lies outside the sandbox. */
const CACHE_VARIABLES = { npm_config_cache: "npm", GOCACHE: "go", UV_CACHE_DIR: "uv" };

export function launchCodex(request: LaunchRequest): Launch {
  const { executable, cwd, mode, effort, session } = request;
  // Sandboxes do not nest.
  const sandbox = SANDBOXES[request.confined ? "full" : mode];
  const argv = [executable, "exec"];
  // Package managers need the network, and so does a test that listens on loopback. The user's arguments
  // come later, so they can take it away.
  if (sandbox === SANDBOXES.edit) argv.push("--config", "sandbox_workspace_write.network_access=true");

  const { kept, chosen } = applyChoice(request, CODEX_CHOICE);
  argv.push(...withoutOptions(kept, OWN_OPTIONS));
  argv.push("--json", "--skip-git-repo-check", "--sandbox", sandbox);
  argv.push("--config", 'approval_policy="never"');
  // A worktree inherits its repository's trust, and would then start the MCP servers that it names itself.
  argv.push("--config", `projects={${JSON.stringify(cwd)}={trust_level="untrusted"}}`);
  // Otherwise it waits for the network without end, and never reports the outage.
  argv.push("--config", "features.unbounded_connection_retries=false");
  // A command that one of the user's rules allows runs outside the sandbox.
  if (mode === "read") argv.push("--ignore-rules");
  argv.push(...chosen);
  if (effort) argv.push(...effortSetting(effort));

  const caches = sandbox === SANDBOXES.edit ? sandboxCaches(request.env) : undefined;
  if (caches) argv.push("--add-dir", caches.folder);
  if (session) argv.push("resume", session);
  // It splits this option at commas. An image with one in its path is left for the agent to open.
  const images = request.attached?.images.filter(({ path }) => !path.includes(",")) ?? [];
  argv.push(...images.map(({ path }) => `--image=${path}`));
  return { argv: [...argv, "-"], env: caches?.env ?? {} };
}

export function effortSetting(effort: string): string[] {
  return ["--config", `model_reasoning_effort=${JSON.stringify(effort)}`];
}

/** Caches for sandboxed agents alone, so that nothing they put there reaches a check or the user. */
function sandboxCaches(env: LaunchRequest["env"]): { folder: string; env: Record<string, string> } {
  const folder = join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "deskmoot", "sandbox");
  mkdirSync(folder, { recursive: true });

  const variables = Object.entries(CACHE_VARIABLES).map(([name, tool]) => [name, join(folder, tool)]);
  return { folder, env: Object.fromEntries(variables) };
}

/** Its index of sessions. The user's own lies beside the settings, and a new one is slow to fill. */
const DATABASES = "deskmoot-databases";
// The sockets in `app-server-*` lead to a server outside the sandbox.
const TEMPORARY = [
  ...[".tmp", "app-server-*", "cache", "history.jsonl", "installation_id", "ipc", "log", "models_cache.json"],
  ...["session_index.jsonl", "shell_snapshots", "tmp", "*-locks", "*.lock", "*.sqlite*"],
];
const PROVIDER_KEY = /\benv_key\s*=\s*["']?(\w+)/g;
const TokenCount = v.object({
  timestamp: v.string(),
  payload: v.object({
    type: v.literal("token_count"),
    info: v.object({
      total_token_usage: v.object({
        input_tokens: v.number(),
        cached_input_tokens: v.optional(v.number()),
        output_tokens: v.number(),
      }),
    }),
  }),
});

export const codexState: State = { homes: (env) => [inHome(env, ".codex"), codexHome(env)], needs };

function needs({ args, env }: LaunchRequest): Needs {
  const path = codexHome(env);
  const profile = args.find((_, index) => ["--profile", "-p"].includes(args[index - 1] ?? ""));
  const files = ["config.toml", ...(profile ? [`${profile}.config.toml`] : [])];
  const settings = [...args, ...files.map((file) => textOf(join(path, file)))].join("\n");

  const logins = ["auth.json", ".credentials.json"];
  return {
    folders: [{ path, logins, sessions: ["sessions", DATABASES], temporary: TEMPORARY }],
    variables: [
      "OPENAI_*",
      "CODEX_*",
      ...firstGroups(settings, PROVIDER_KEY),
      ...(settings.includes("amazon-bedrock") ? ["AWS_*"] : []),
    ],
    env: { CODEX_SQLITE_HOME: join(path, DATABASES) },
  };
}

/** A session lies in folders for its year, month and day, and has its totals after each reply. */
export function savedCodexUsage(session: string, env: NodeJS.ProcessEnv, since: number): Usage {
  const last = sessionFiles(join(codexHome(env), "sessions"), 3, `-${session}.jsonl`)
    .flatMap((file) => lastRecords(file, TokenCount))
    .findLast(({ timestamp }) => Date.parse(timestamp) >= since);
  return last?.payload.info.total_token_usage ?? {};
}

function codexHome(env: NodeJS.ProcessEnv): string {
  return env.CODEX_HOME || inHome(env, ".codex");
}
