import * as v from "valibot";
import type { Adapter, AgentEvent, AgentFailure, Conclusion, Exit } from "../adapter.ts";
import { noAnswer, providerFailure } from "../failures.ts";
import {
  brief,
  callEntry,
  EventTranscript,
  entry,
  narrator,
  parseEvent,
  resultEntry,
  shownText,
  toolActivity,
  usageEntry,
} from "../transcript.ts";
import { CODEX_CHOICE, codexState, effortSetting, launchCodex, savedCodexUsage } from "./codex-launch.ts";

const SHELL_CALL = /^\S*sh -l?c (['"]?)(.*)\1$/s;

const id = v.string();
const status = v.string();
const Item = v.variant("type", [
  v.object({ type: v.literal("agent_message"), text: v.string() }),
  v.object({ type: v.literal("reasoning"), text: v.string() }),
  // A warning, after which the turn goes on.
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({
    type: v.literal("command_execution"),
    id,
    status,
    command: v.string(),
    aggregated_output: v.optional(v.string(), ""),
  }),
  v.object({ type: v.literal("file_change"), id, status, changes: v.array(v.object({ path: v.string() })) }),
  v.object({
    type: v.literal("mcp_tool_call"),
    id,
    status,
    tool: v.string(),
    result: v.fallback(v.object({ content: v.array(v.object({ text: shownText })) }), { content: [] }),
    error: v.fallback(v.object({ message: shownText }), {}),
  }),
  v.object({ type: v.literal("collab_tool_call"), id, status, tool: v.string() }),
]);
type ToolItem = Extract<v.InferOutput<typeof Item>, { id: string }>;

const Event = v.variant("type", [
  v.object({ type: v.literal("thread.started"), thread_id: v.string() }),
  v.object({ type: v.picklist(["item.started", "item.completed"]), item: Item }),
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({ type: v.literal("turn.failed"), error: v.object({ message: v.string() }) }),
  v.object({
    type: v.literal("turn.completed"),
    usage: v.fallback(
      v.object({
        input_tokens: v.number(),
        cached_input_tokens: v.optional(v.number()),
        output_tokens: v.number(),
      }),
      {
        input_tokens: 0,
        output_tokens: 0,
      },
    ),
  }),
]);

/** Items that only a reader needs. */
const Aside = v.variant("type", [
  v.object({ type: v.literal("web_search"), id, query: v.string() }),
  v.object({
    type: v.literal("todo_list"),
    items: v.array(v.object({ text: v.string(), completed: v.boolean() })),
  }),
]);
const Shown = v.union([Event, v.object({ type: v.literal("item.completed"), item: Aside })]);

const codexNarrator = narrator(/^(?:error|(?:thread|turn|item)\.\w+)$/, Shown, (event) => {
  if (event.type === "item.started") return "id" in event.item ? narrateCall(event.item) : [];
  if (event.type === "item.completed") return narrateEnd(event.item);
  if (event.type === "turn.failed") return entry("error", event.error.message);
  if (event.type === "turn.completed") return usageEntry(event.usage, { wholeSession: true });
  return event.type === "error" ? entry("error", event.message) : [];
});

function narrateCall(item: ToolItem): AgentEvent[] {
  if (item.type === "command_execution")
    return callEntry(item.id, "bash", { command: withoutShell(item.command) });
  if (item.type !== "file_change") return callEntry(item.id, item.tool, {});

  const edits = item.changes.map(({ path }) => path);
  return [{ kind: "tool", id: item.id, text: `editing ${edits.join(", ")}`, edits }];
}

function narrateEnd(item: v.InferOutput<typeof Item | typeof Aside>): AgentEvent[] {
  switch (item.type) {
    case "agent_message":
      return entry("says", item.text);
    case "reasoning":
      return entry("thinks", item.text);
    case "error":
      return entry("note", item.message);
    case "todo_list":
      return entry(
        "note",
        item.items.map(({ text, completed }) => `[${completed ? "x" : " "}] ${text}`).join("\n"),
      );
    case "web_search":
      return [...callEntry(item.id, "web_search", { query: item.query }), ...resultEntry(item.id, "", false)];
    default:
      // Not every item is announced when it starts.
      return [...narrateCall(item), ...resultEntry(item.id, outputOf(item), item.status !== "completed")];
  }
}

function outputOf(item: ToolItem): string {
  if (item.type === "command_execution") return item.aggregated_output;
  if (item.type !== "mcp_tool_call") return "";
  return item.error.message ?? item.result.content.flatMap(({ text }) => text ?? []).join("\n");
}

function withoutShell(command: string): string {
  return SHELL_CALL.exec(command)?.[2] ?? command;
}

const TITLE = "Codex";
const LOGIN_HINT = "Run `codex login`, or correct its provider's API key.";
const SANDBOX_HINT =
  "On Linux, allow user namespaces. Where the machine is itself a sandbox, pass --autonomy full.";
const LOST_SESSION = /no rollout found for thread/;
const NO_ACCESS = /^(?:Missing environment variable|To use Codex with your ChatGPT plan)/;
const SANDBOX_ERROR = /^(?:bwrap|sandbox-exec): /;
/** A refused call makes no event, only a line in the log. */
const LOGGED_REFUSAL =
  /^\S+ ERROR codex_core::tools::router: error=(?:patch|exec_command .*?`(.*)`) rejected:/gm;

export const codex: Adapter = {
  runtime: "codex",
  title: TITLE,
  program: {
    name: "codex",
    install: "npm install -g @openai/codex",
    // It must know `--ignore-rules`, without which a reviewer could write.
    minimum: "0.124.0",
  },
  // In a folder that is marked as untrusted, it reads no AGENTS.md.
  instructionFiles: [],
  keyVariables: ["CODEX_API_KEY"],
  sessionVariables: [
    "CODEX_CI",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "CODEX_TOOL_CALL_ID",
  ],
  streams: true,
  longestPrompt: 1_048_576,
  runningTotals: ["input_tokens", "cached_input_tokens", "output_tokens"],
  unenforced: { edit: "Codex has no list of allowed commands: it can run any command inside its sandbox." },
  readsBySandbox: true,
  state: codexState,
  choiceOptions: CODEX_CHOICE,
  interactive: { resume: "resume", prompt: "--", effort: effortSetting },
  launch: launchCodex,
  transcript: () => new CodexTranscript(),
  savedUsage: savedCodexUsage,
  narrator: codexNarrator,
};

class CodexTranscript extends EventTranscript {
  finished = false;
  private answer = "";
  /** The last error that no progress has followed. Codex reports those that it retries too. */
  private error: string | undefined;
  private sandboxError: string | undefined;
  private sandboxWorked = false;

  read(line: string): void {
    const event = parseEvent(Event, line);
    switch (event?.type) {
      case "thread.started":
        this.session = event.thread_id;
        this.activity = "thinking";
        break;
      case "item.started":
      case "item.completed":
        if (event.item.type === "error" || event.item.type === "reasoning") break;
        this.error = undefined;
        if (event.item.type === "agent_message") this.answer = event.item.text.trim();
        else if (event.type === "item.started") this.startTool(event.item);
        else this.endTool(event.item);
        break;
      case "error":
        this.error = event.message;
        this.activity = "waiting to try the model again";
        break;
      case "turn.failed":
        this.error = event.error.message;
        this.finished = true;
        break;
      case "turn.completed":
        this.error = undefined;
        this.finished = true;
        this.addUsage(event.usage);
    }
  }

  conclude(exit: Exit): Conclusion {
    for (const [, command] of exit.stderr.matchAll(LOGGED_REFUSAL)) {
      this.noteDenial(command ? withoutShell(command) : "apply_patch");
    }
    if (this.error !== undefined) return { failure: failureOf(this.error) };

    // The turn goes on without a sandbox, and ends as a success in which nothing could be done.
    if (this.sandboxError && !this.sandboxWorked) {
      const message = `Codex's sandbox cannot start here: ${this.sandboxError}`;
      return { failure: { kind: "sandbox", message, hint: SANDBOX_HINT } };
    }
    if (this.finished && this.answer) return { answer: this.answer };

    const failure = noAnswer(TITLE, exit);
    const lost = !this.session && LOST_SESSION.test(exit.stderr);
    return { failure: lost ? { ...failure, kind: "lost_session" } : failure };
  }

  private startTool(item: ToolItem): void {
    this.beginTool(item.id, activityOf(item));
    // What it said before a tool call was commentary.
    this.answer = "";
  }

  private endTool(item: ToolItem): void {
    this.runningTools.delete(item.id);
    if (item.type === "file_change" && item.status === "completed") this.sandboxWorked = true;
    if (item.type !== "command_execution") return;

    const neverStarted = item.status === "failed" && SANDBOX_ERROR.test(item.aggregated_output);
    if (neverStarted) this.sandboxError = brief(item.aggregated_output);
    else this.sandboxWorked = true;
  }
}

function failureOf(message: string): AgentFailure {
  if (NO_ACCESS.test(message)) return { kind: "login", message, hint: LOGIN_HINT };
  return providerFailure({ message }, LOGIN_HINT);
}

function activityOf(item: ToolItem): string {
  if (item.type === "command_execution") return toolActivity("bash", { command: withoutShell(item.command) });
  if (item.type === "file_change") return toolActivity("edit", { path: item.changes[0]?.path });
  return toolActivity(item.tool, {});
}
