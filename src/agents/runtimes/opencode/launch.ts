import stripJsonComments from "strip-json-comments";
import * as v from "valibot";
import { Refusal } from "../../../base/refusal.ts";
import type { Launch, LaunchRequest } from "../../adapter.ts";
import { applyChoice } from "../../model-choice.ts";
import { ownMode, withoutOptions } from "../../own-options.ts";
import { simpleCommands } from "../../simple-commands.ts";
import { refuseFolderPlugins } from "./plugins.ts";
import { reporterPlugins } from "./reporter.ts";

/** An agent's own permissions come after the user's, and the last rule that matches wins. */
const AGENT = "deskmoot";

export const OPENCODE_CHOICE = { model: ["--model", "-m"], effort: "--variant" };
const OWN_OPTIONS = {
  switches: ["run", "--auto", "--yolo", "--dangerously-skip-permissions", "--print-logs", "--continue", "-c"],
  valued: ["--agent", "--format", "--log-level", "--title", "--dir"],
};

const READING = {
  "*": "deny",
  // OpenCode asks before it reads a file of secrets, and headless there is nobody to ask.
  read: { "*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow" },
  glob: "allow",
  grep: "allow",
  list: "allow",
  lsp: "allow",
  todowrite: "allow",
};

const Config = v.looseObject({
  agent: v.optional(v.looseObject({})),
  plugin: v.optional(v.array(v.unknown()), []),
});

export function launchOpenCode(request: LaunchRequest): Launch {
  const { executable, cwd, env, session } = request;
  const mode = ownMode(request);
  if (mode !== "full") refuseFolderPlugins(cwd);

  const { kept, chosen } = applyChoice(request, OPENCODE_CHOICE);
  const args = withoutOptions(kept, OWN_OPTIONS);
  const argv = [executable, ...args, "run", "--format", "json", "--agent", AGENT];
  argv.push("--print-logs", "--log-level", "ERROR");
  if (mode === "full") argv.push("--auto");
  argv.push(...chosen);
  // Without a title, a request to the model is spent on making one up.
  argv.push(...(session ? ["--session", session] : ["--title", "Deskmoot"]));

  const users = usersConfig(env.OPENCODE_CONFIG_CONTENT);
  const config = {
    ...users,
    // Its snapshots are Git folders, which are read-only in the sandbox.
    ...(request.confined && { snapshot: false }),
    plugin: [...users.plugin, ...reporterPlugins(request)],
    // OpenCode falls back to the default agent whenever --agent names none.
    default_agent: AGENT,
    agent: { ...users.agent, [AGENT]: { mode: "primary", permission: permissions({ ...request, mode }) } },
  };
  return {
    argv,
    env: {
      // OpenCode works in $PWD, wherever it was started.
      PWD: cwd,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    },
  };
}

function permissions({ mode, allow }: LaunchRequest): object {
  if (mode === "full") return { "*": "allow" };
  if (mode === "read") return READING;

  // OpenCode would fill in `{env:…}` and `{file:…}`. Its wildcard for one character stands in for the brace.
  const patterns = allow
    .flatMap(simpleCommands)
    .map((command) => `${command.replace(/\{(?=env:|file:)/g, "?")} *`);
  const bash = Object.fromEntries([["*", "deny"], ...patterns.map((pattern) => [pattern, "allow"])]);
  return { ...READING, edit: { "*": "allow", ".git": "deny", ".git/*": "deny" }, bash };
}

function usersConfig(text: string | undefined): v.InferOutput<typeof Config> {
  try {
    return v.parse(Config, JSON.parse(stripJsonComments(text || "{}", { trailingCommas: true })));
  } catch {
    // The parser's own message would quote the text, which may hold a key.
    throw new Refusal("bad-config", "OPENCODE_CONFIG_CONTENT is not a JSON object.", {
      hint: "Correct it, or move it to a file and name that in OPENCODE_CONFIG.",
    });
  }
}
