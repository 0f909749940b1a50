import { join } from "node:path";
import * as v from "valibot";
import type { LaunchRequest, Needs, State, Usage } from "../../adapter.ts";
import { lastRecords, sessionFiles } from "../../session-files.ts";
import { inHome, firstGroups, textOf } from "../../user-settings.ts";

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
    info: v.object({ total_token_usage: v.object({ input_tokens: v.number(), output_tokens: v.number() }) }),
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
