import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { realPath } from "../../../base/paths.ts";
import { writeWhole } from "../../../store/write.ts";
import type { LaunchRequest, Needs, State, StateFolder, Usage } from "../../adapter.ts";
import { lastRecords, sessionFiles } from "../../session-files.ts";
import { inHome, textOf } from "../../user-settings.ts";

const LOGINS = [
  "oauth_creds.json",
  "gemini-credentials.json",
  "google_accounts.json",
  "mcp-oauth-tokens.json",
];
/** Names the folder to which a folder of `tmp` belongs. Without `projects.json`, Gemini CLI goes by these. */
const OWNER_FILE = ".project_root";
/** Under Seatbelt it keeps its sessions here, relative to its own folder. */
const SEATBELT_FOLDER = "../.cache/.gemini";
const SavedReply = v.object({
  id: v.string(),
  timestamp: v.string(),
  tokens: v.object({ input: v.number(), total: v.number() }),
});

export const geminiState: State = { homes: (env) => [inHome(env, ".gemini"), geminiFolder(env)], needs };

function needs({ cwd, env }: LaunchRequest): Needs {
  const path = geminiFolder(env);
  const isVertex = env.GOOGLE_GENAI_USE_VERTEXAI || textOf(join(path, "settings.json")).includes("vertex-ai");
  const variables = [
    "GEMINI_*",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_PROJECT*",
    ...(isVertex ? ["GOOGLE_*"] : []),
  ];

  if (process.platform === "darwin") {
    // Told that it runs under Seatbelt, it starts no sandbox and keeps its sessions apart from its settings.
    const apart = { path: join(path, SEATBELT_FOLDER), sessions: ["."], settings: ["tmp/bin"] };
    return { folders: [{ path, logins: LOGINS }, apart], variables, env: { SANDBOX: "sandbox-exec" } };
  }

  const project = projectFolder(path, realPath(cwd));
  const folder: StateFolder = {
    path,
    logins: LOGINS,
    sessions: [join(project, "chats")],
    temporary: ["history", "projects.json*", "tmp"],
    settings: ["tmp/bin", join(project, OWNER_FILE)],
  };
  return { folders: [folder], variables, env: { GEMINI_SANDBOX: "false" } };
}

export function geminiFolder(env: NodeJS.ProcessEnv): string {
  return join(env.GEMINI_CLI_HOME || inHome(env), ".gemini");
}

/** A session's file is named for the start of its id, and repeats a reply whenever one of its calls advances. */
export function savedGeminiUsage(session: string, env: NodeJS.ProcessEnv, since: number): Usage {
  const replies = [".", SEATBELT_FOLDER]
    .flatMap((folder) =>
      sessionFiles(join(geminiFolder(env), folder, "tmp"), 2, `-${session.slice(0, 8)}.jsonl`),
    )
    .flatMap((file) => lastRecords(file, SavedReply))
    .filter(({ timestamp }) => Date.parse(timestamp) >= since);
  if (replies.length === 0) return {};

  const counts = [...new Map(replies.map(({ id, tokens }) => [id, tokens])).values()];
  return {
    input_tokens: counts.reduce((sum, { input }) => sum + input, 0),
    output_tokens: counts.reduce((sum, { input, total }) => sum + total - input, 0),
  };
}

/** Where the sessions of `cwd` lie. One is made if there is none, since the job cannot make one that lasts. */
function projectFolder(path: string, cwd: string): string {
  const projects = join(path, "tmp");
  const names = existsSync(projects) ? readdirSync(projects, { withFileTypes: true }) : [];
  const known = names.find(
    (entry) => entry.isDirectory() && textOf(join(projects, entry.name, OWNER_FILE)).trim() === cwd,
  );
  if (known) return join("tmp", known.name);

  const name = `deskmoot-${createHash("sha256").update(cwd).digest("hex").slice(0, 16)}`;
  mkdirSync(join(projects, name), { recursive: true, mode: 0o700 });
  writeWhole(join(projects, name, OWNER_FILE), cwd);
  return join("tmp", name);
}
