import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import * as v from "valibot";
import { realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { entriesIn } from "../../store/files.ts";
import { writeWhole } from "../../store/write.ts";
import type { Launch, LaunchRequest, Needs, State, StateFolder, Usage } from "../adapter.ts";
import { applyChoice, ownMode, simpleCommands, withoutOptions } from "../arguments.ts";
import { inHome, lastRecords, sessionFiles, textOf } from "../user-files.ts";

// `plan` is no read-only mode: headless, the model may leave it for `yolo`.
const APPROVAL_MODES = { read: "default", edit: "auto_edit", full: "yolo" };

export const GEMINI_CHOICE = { model: ["--model", "-m"] };
const OWN_OPTIONS = {
  switches: ["--yolo", "-y"],
  valued: ["--approval-mode", "--allowed-tools", "--output-format", "-o"],
};
const SANDBOX_OPTIONS = { switches: ["--sandbox", "-s"], valued: [] };

/** Variables that would send requests elsewhere, open more folders or run code. Keys are not among them. */
const STEERING_VARIABLES =
  /\b(?:GEMINI_(?!API_KEY\b)\w+|GOOGLE_\w+_BASE_URL|CODE_ASSIST_\w+|\w*SANDBOX\w*|\w+_(?:PROXY|proxy)|BASH_ENV|NODE_(?:OPTIONS|TLS_\w+)|LD_\w+)\b/g;

export function launchGemini(request: LaunchRequest): Launch {
  const { executable, session, attached } = request;
  const mode = ownMode(request);
  const { kept, chosen } = applyChoice(request, GEMINI_CHOICE);
  const args = withoutOptions(request.confined ? withoutOptions(kept, SANDBOX_OPTIONS) : kept, OWN_OPTIONS);
  const argv = [executable, ...args, "--output-format", "stream-json", "--skip-trust"];
  argv.push("--approval-mode", APPROVAL_MODES[mode]);

  // An admin policy outranks all of the user's, but is ignored on a machine that has its own.
  const policy = writePolicy({ ...request, mode });
  argv.push("--admin-policy", policy);
  if (mode !== "full") argv.push("--policy", policy);
  // An `@path` to an image there attaches nothing, so the model opens it with `read_file`.
  if (attached) argv.push("--include-directories", attached.folder);
  argv.push(...chosen);
  if (session) argv.push("--resume", session);

  const env = {
    ...envFileVariables(request),
    // Settings load before --skip-trust takes effect. So the folder is untrusted just long enough
    // for its own settings, hooks and MCP servers to be left out.
    GEMINI_CLI_TRUST_WORKSPACE: "false",
    // It would start twice, only to get a larger heap.
    GEMINI_CLI_NO_RELAUNCH: "true",
  };
  return { argv, env };
}

/**
 * Gemini CLI reads the user's `.env` too late when it starts untrusted, and the folder's in any case.
 * It never replaces a variable that is set, even to nothing.
 */
function envFileVariables({ cwd, env }: LaunchRequest): Record<string, string> {
  const users = parseEnv(textOf(join(geminiFolder(env), ".env")));
  const folders = [join(cwd, ".gemini", ".env"), join(cwd, ".env")].map(textOf).join("\n");
  const blanked = (folders.match(STEERING_VARIABLES) ?? []).map((name) => [name, ""]);

  return Object.fromEntries([...blanked, ...Object.entries(users)].filter(([name]) => !(name in env)));
}

/**
 * With this tool, Gemini CLI searches the folder for every `@word` of the prompt, such as a diff's
 * `@param`. If a file's name holds the word, it attaches that file and respaces the whole prompt.
 */
export const WITHHELD_TOOL = "glob";

const READING_TOOLS = ["read_file", "list_directory", "grep_search", "update_topic", "write_todos"];
const EDITING_TOOLS = ["write_file", "replace"];
const ALLOWED = { decision: "allow", priority: 999 };
const DENIED = { decision: "deny", priority: 998 };

/** Writes the rules for the request's mode, and gives the file's path. */
function writePolicy(request: LaunchRequest): string {
  const path = join(request.scratch, "gemini-policy.toml");
  if (path.includes(",")) {
    throw new Refusal("bad-path", `Gemini CLI cannot read its policy from a path with a comma: ${path}`, {
      hint: "Move the Desk to a folder with no comma in its path.",
    });
  }
  writeFileSync(path, rulesFor(request).map(ruleTable).join("\n"));
  return path;
}

function rulesFor({ mode, allow }: LaunchRequest): object[] {
  if (mode === "full") return [{ toolName: WITHHELD_TOOL, ...DENIED }];

  const editing = mode === "edit";
  // The whole command must match a rule, and then so must each command within it.
  const commands = editing ? [...new Set([...allow, ...allow.flatMap(simpleCommands)])] : [];
  const redirects = (command: string) => allow.some((line) => line.includes(command) && /[<>]/.test(line));
  return [
    { toolName: "*", ...DENIED, denyMessage: `The commands allowed here: ${commands.join("; ") || "none"}.` },
    { toolName: editing ? [...READING_TOOLS, ...EDITING_TOOLS] : READING_TOOLS, ...ALLOWED },
    ...commands.map(joiningStreams),
    ...commands.map((command) => shellRule({ commandPrefix: command, allowRedirection: redirects(command) })),
  ];
}

/** Models like to end a command with `2>&1`, which writes no file but counts as a redirection. */
function joiningStreams(command: string): object {
  // The pattern is matched against the command as a JSON string.
  const literal = JSON.stringify(command)
    .slice(1, -1)
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return shellRule({ commandRegex: `${literal} [^<>"]*2>&1"`, allowRedirection: true });
}

function shellRule(match: object): object {
  return { toolName: "run_shell_command", ...match, ...ALLOWED };
}

/** TOML reads these strings, lists, numbers and booleans just as JSON writes them. */
function ruleTable(rule: object): string {
  const fields = Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return `[[rule]]\n${fields.join("")}`;
}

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
  tokens: v.object({ input: v.number(), cached: v.optional(v.number(), 0), total: v.number() }),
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

function geminiFolder(env: NodeJS.ProcessEnv): string {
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
    cached_input_tokens: counts.reduce((sum, { cached }) => sum + cached, 0),
    output_tokens: counts.reduce((sum, { input, total }) => sum + total - input, 0),
  };
}

/** Where the sessions of `cwd` lie. One is made if there is none, since the job cannot make one that lasts. */
function projectFolder(path: string, cwd: string): string {
  const projects = join(path, "tmp");
  const known = entriesIn(projects).find(
    (entry) => entry.isDirectory() && textOf(join(projects, entry.name, OWNER_FILE)).trim() === cwd,
  );
  if (known) return join("tmp", known.name);

  const name = `deskmoot-${createHash("sha256").update(cwd).digest("hex").slice(0, 16)}`;
  mkdirSync(join(projects, name), { recursive: true, mode: 0o700 });
  writeWhole(join(projects, name, OWNER_FILE), cwd);
  return join("tmp", name);
}
