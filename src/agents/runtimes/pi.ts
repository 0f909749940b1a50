import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import type { Adapter, Conclusion, Exit, Launch, LaunchRequest, Needs, State, Usage } from "../adapter.ts";
import { applyChoice, withoutOptions } from "../arguments.ts";
import { answerCutOff, noAnswer, providerFailure } from "../failures.ts";
import {
  callEntry,
  EventTranscript,
  entry,
  narrator,
  parseEvent,
  resultEntry,
  shownText,
  ToolInput,
  toolActivity,
  usageEntry,
} from "../transcript.ts";
import { anyProvidersVariables, firstGroups, inHome, textOf } from "../user-files.ts";

const Spent = v.object({
  input: v.number(),
  output: v.number(),
  cacheRead: v.optional(v.number(), 0),
  cacheWrite: v.optional(v.number(), 0),
  cost: v.optional(v.object({ total: v.number() })),
});
const Content = v.array(v.object({ type: v.string(), text: shownText, thinking: shownText }));
const Reply = v.object({
  role: v.literal("assistant"),
  content: Content,
  stopReason: v.string(),
  errorMessage: v.optional(v.string()),
  usage: v.optional(Spent),
});
const call = { toolCallId: v.string(), toolName: v.string() };
const Event = v.variant("type", [
  v.object({ type: v.literal("session"), id: v.string() }),
  v.object({ type: v.literal("turn_start") }),
  v.object({ type: v.literal("message_end"), message: Reply }),
  v.object({ type: v.literal("tool_execution_start"), ...call, args: ToolInput }),
  v.object({
    type: v.literal("tool_execution_end"),
    ...call,
    isError: v.boolean(),
    result: v.fallback(v.object({ content: Content }), { content: [] }),
  }),
  v.object({ type: v.literal("auto_retry_start"), attempt: v.number(), maxAttempts: v.number() }),
  v.object({ type: v.literal("compaction_end"), result: v.object({ usage: Spent }) }),
  v.object({ type: v.literal("agent_settled") }),
]);

const TYPES =
  /^(?:session|queue_update|entry_appended|(?:agent|turn|message|tool_execution|auto_retry|compaction|summarization_retry|session_info|thinking_level)_\w+)$/;

const piNarrator = narrator(TYPES, Event, (event) => {
  switch (event.type) {
    case "message_end": {
      const { content, errorMessage, usage } = event.message;
      const said = content.flatMap(({ text, thinking }) => [
        ...entry("thinks", thinking),
        ...entry("says", text),
      ]);
      return [...said, ...entry("error", errorMessage), ...usageEntry(usage ? spentIn(usage) : {})];
    }
    case "tool_execution_start":
      return callEntry(event.toolCallId, event.toolName, event.args);
    case "tool_execution_end":
      return resultEntry(event.toolCallId, contentText(event.result), event.isError);
    case "compaction_end":
      return usageEntry(spentIn(event.result.usage));
    default:
      return [];
  }
});

function spentIn({ input, output, cacheRead, cacheWrite, cost }: v.InferOutput<typeof Spent>): Usage {
  return {
    input_tokens: input + cacheRead + cacheWrite,
    cached_input_tokens: cacheRead,
    output_tokens: output,
    cost_usd: cost?.total,
  };
}

function contentText({ content }: { content: v.InferOutput<typeof Content> }): string {
  return content.flatMap(({ type, text }) => (type === "text" && text) || []).join("\n");
}

// It locks a file even to read it.
const LOCKED = ["auth.json", "mcp-auth.json", "models-store.json", "settings.json", "trust.json"];
const TEMPORARY = [...LOCKED.map((file) => `${file}.lock`), "*.log"];
/** A key in its files may be given as the name of a variable. */
const VARIABLE = /(?:\$\{?|"(?:apiKey|key)"\s*:\s*")([A-Z_][A-Z\d_]*)\b/g;

const piState: State = { homes: (env) => [inHome(env, ".pi/agent"), agentFolder(env)], needs };

function needs(request: LaunchRequest): Needs {
  const { args, cwd, env } = request;
  const path = agentFolder(env);
  const given = args.find((_, index) => args[index - 1] === "--session-dir");
  const sessions = given ? resolve(cwd, expandHome(given, env)) : sessionFolder(request);

  const text = (...files: string[]): string => files.map((file) => textOf(join(path, file))).join("\n");
  // A key that begins with `!` is a command.
  const logins = { guardedLogin: "auth.json", logins: ["mcp-auth.json"] };
  return {
    folders: [{ path, ...logins, sessions: [sessions], temporary: TEMPORARY }],
    variables: [
      ...anyProvidersVariables(request, text("settings.json")),
      ...firstGroups(text("models.json"), VARIABLE),
    ],
  };
}

/** By default Pi's own place for a folder's sessions, so that `pi --continue` finds them there. */
function sessionFolder({ cwd, env }: LaunchRequest): string {
  const given = env.PI_CODING_AGENT_SESSION_DIR;
  if (given) return resolve(cwd, expandHome(given, env));
  return join(agentFolder(env), "sessions", `--${cwd.slice(1).replace(/[/\\:]/g, "-")}--`);
}

function agentFolder(env: NodeJS.ProcessEnv): string {
  return expandHome(env.PI_CODING_AGENT_DIR || "~/.pi/agent", env);
}

function expandHome(path: string, env: NodeJS.ProcessEnv): string {
  return /^~(?:\/|$)/.test(path) ? inHome(env, path.slice(1)) : path;
}

const TITLE = "Pi";
const LOGIN_HINT = "Run `pi` and type /login, or set your provider's API key.";
const LOST_SESSION = /No session found matching|Session found in different project/;
const NO_LOGIN = /No API key found|No models available/;
/** Pi has the same words for a tool that it withholds and one that the model made up. */
const WITHHELD = /^Tool (?:bash|edit|write) not found$/;
const PI_CHOICE = { model: ["--model"], effort: "--thinking" };
const OWN_OPTIONS = { switches: ["--approve", "-a", "--continue", "-c"], valued: ["--mode"] };
/** Pi adds these lists together, so the portfolio's would widen a reviewer's. */
const TOOL_OPTIONS = { switches: [], valued: ["--tools", "-t"] };

export const pi: Adapter = {
  runtime: "pi",
  title: TITLE,
  program: {
    name: "pi",
    install: "npm install -g @earendil-works/pi-coding-agent@latest",
    // The first with `--no-mcp`.
    minimum: "1.0.4",
  },
  // Pi takes CLAUDE.md only from a folder that has no AGENTS.md.
  instructionFiles: ["AGENTS.md"],
  // A stored login comes before any key in the environment.
  keyVariables: [],
  sessionVariables: [
    "AI_AGENT",
    "PI_CODING_AGENT",
    "PI_SESSION_ID",
    "PI_SESSION_FILE",
    "PI_PROVIDER",
    "PI_MODEL",
    "PI_REASONING_LEVEL",
  ],
  streams: true,
  runningTotals: [],
  unenforced: { edit: "Pi has no sandbox or approvals: it can run any command and write any file you can." },
  state: piState,
  choiceOptions: PI_CHOICE,
  interactive: { resume: "--session", prompt: "--" },
  launch,
  steeringTaken,
  transcript: () => new PiTranscript(),
  narrator: piNarrator,
};

function launch(request: LaunchRequest): Launch {
  const { executable, mode, session } = request;
  const { kept, chosen } = applyChoice(request, PI_CHOICE);
  const usersArgs = withoutOptions(kept, OWN_OPTIONS);
  const argv = [executable, ...(mode === "read" ? withoutOptions(usersArgs, TOOL_OPTIONS) : usersArgs)];
  argv.push("--print", "--mode", "json", "--no-approve", "--no-prompt-templates");
  // --tools alone leaves the tools of MCP servers within reach.
  if (mode === "read") argv.push("--tools", "read,grep,find,ls", "--no-mcp");
  argv.push(...chosen);
  if (session) argv.push("--session", session);
  if (request.steeringFile)
    argv.push("--extension", writeSteeringExtension(request.scratch, request.steeringFile));
  argv.push(...(request.attached?.images ?? []).map(({ path }) => `@${path}`));

  // Even with --no-approve, the folder's own settings could have Pi write its sessions into the folder.
  return { argv, env: { PI_CODING_AGENT_SESSION_DIR: sessionFolder(request) } };
}

const STEERING_TYPE = "deskmoot-steering";

/**
 * Fills the queue of Pi's `steer` command just before Pi reads it. The command itself needs RPC mode, in which a
 * dialog of one of the user's extensions would wait for an answer.
 */
function writeSteeringExtension(scratch: string, steeringFile: string): string {
  const source = `
import { existsSync, readFileSync } from "node:fs";

const file = ${JSON.stringify(steeringFile)};
const sent = new Set();

export default (pi) =>
  pi.on("turn_end", () => {
    for (const { id, text } of existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : []) {
      if (sent.has(id)) continue;
      sent.add(id);
      pi.sendMessage({ customType: "${STEERING_TYPE}", content: text, display: true, details: { id } }, { deliverAs: "steer" });
    }
  });
`;
  const path = join(scratch, "pi-steering.js");
  writeFileSync(path, source);
  return path;
}

const Steered = v.object({
  type: v.literal("message_end"),
  message: v.object({ customType: v.literal(STEERING_TYPE), details: v.object({ id: v.string() }) }),
});

function steeringTaken(line: string): string | undefined {
  return line.includes(STEERING_TYPE) ? parseEvent(Steered, line)?.message.details.id : undefined;
}

class PiTranscript extends EventTranscript {
  finished = false;
  private reply: v.InferOutput<typeof Reply> | undefined;
  /** Pi retries only what may pass, and knows more providers' words for that than we do. */
  private retriesSpent = false;

  read(line: string): void {
    const event = parseEvent(Event, line);
    switch (event?.type) {
      case "session":
        this.session = event.id;
        break;
      case "turn_start":
        this.reply = undefined;
        this.finished = false;
        this.activity = "thinking";
        break;
      case "message_end":
        this.reply = event.message;
        if (event.message.stopReason !== "error") this.retriesSpent = false;
        if (event.message.usage) this.addUsage(spentIn(event.message.usage));
        break;
      case "tool_execution_start":
        this.beginTool(event.toolCallId, toolActivity(event.toolName, event.args));
        break;
      case "tool_execution_end":
        this.runningTools.delete(event.toolCallId);
        if (event.isError && WITHHELD.test(contentText(event.result))) this.noteDenial(event.toolName);
        break;
      case "auto_retry_start":
        this.retriesSpent = event.attempt >= event.maxAttempts;
        this.activity = "waiting to try the model again";
        break;
      case "compaction_end":
        this.addUsage(spentIn(event.result.usage));
        break;
      case "agent_settled":
        this.finished = true;
    }
  }

  conclude(exit: Exit): Conclusion {
    const { reply } = this;
    if (reply?.stopReason === "error") {
      const message = reply.errorMessage ?? "The model failed.";
      return { failure: providerFailure({ message, passes: this.retriesSpent }, LOGIN_HINT) };
    }
    if (reply?.stopReason === "length") return { failure: answerCutOff(TITLE) };
    const answer = reply?.stopReason === "stop" ? contentText(reply).trim() : "";
    if (answer) return { answer };

    const failure = noAnswer(TITLE, exit);
    if (reply) return { failure };
    if (LOST_SESSION.test(exit.stderr)) return { failure: { ...failure, kind: "lost_session" } };
    if (NO_LOGIN.test(exit.stderr)) return { failure: { ...failure, kind: "login", hint: LOGIN_HINT } };
    return { failure };
  }
}
