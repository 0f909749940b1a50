import * as v from "valibot";
import type { Adapter, AgentFailure, Conclusion, Exit, Usage } from "../adapter.ts";
import { noAnswer, providerFailure } from "../failures.ts";
import {
  AnswerText,
  callEntry,
  EventTranscript,
  entry,
  failedWith,
  narrator,
  parseEvent,
  resultEntry,
  shownText,
  ToolInput,
  toolActivity,
  toolCall,
  usageEntry,
} from "../transcript.ts";
import {
  GEMINI_CHOICE,
  geminiState,
  launchGemini,
  savedGeminiUsage,
  WITHHELD_TOOL,
} from "./gemini-launch.ts";

const Problem = v.object({ type: v.string(), message: v.string() });
const count = v.optional(v.number(), 0);
const Result = v.object({
  type: v.literal("result"),
  status: v.string(),
  error: v.optional(Problem),
  stats: v.optional(
    v.object({ input_tokens: count, cached: count, output_tokens: count, total_tokens: count }),
    {},
  ),
});
const Event = v.variant("type", [
  v.object({ type: v.literal("init"), session_id: v.string() }),
  v.object({ type: v.literal("message"), role: v.literal("assistant"), content: v.string() }),
  v.object({
    type: v.literal("tool_use"),
    tool_id: v.string(),
    tool_name: v.string(),
    parameters: ToolInput,
  }),
  v.object({
    type: v.literal("tool_result"),
    tool_id: v.string(),
    output: shownText,
    error: v.optional(Problem),
  }),
  v.object({ type: v.literal("error"), message: v.string() }),
  Result,
]);

const geminiNarrator = narrator(/^(?:init|message|tool_use|tool_result|error|result)$/, Event, (event) => {
  switch (event.type) {
    case "message":
      return entry("words", event.content);
    case "tool_use":
      return callEntry(event.tool_id, event.tool_name, event.parameters);
    case "tool_result":
      return resultEntry(event.tool_id, event.error?.message ?? event.output, event.error !== undefined);
    case "error":
      return entry("error", event.message);
    case "result":
      return [...entry("error", event.error?.message), ...usageEntry(spentIn(event))];
    default:
      return [];
  }
});

function spentIn({ stats }: v.InferOutput<typeof Result>): Usage {
  const { input_tokens, output_tokens, total_tokens } = stats;
  // Only the total includes the tokens spent on thinking.
  return {
    input_tokens,
    cached_input_tokens: stats.cached,
    output_tokens: Math.max(output_tokens, total_tokens - input_tokens),
  };
}

const TITLE = "Gemini CLI";
const LOGIN_HINT = "Run `gemini` and sign in, or set GEMINI_API_KEY.";
const AUTHENTICATION_FAILED = 41;
const LOST_SESSION = /Error resuming session:/;
/** A tool that a policy takes away is reported just like one that the model made up. */
const TAKEN_AWAY = /^Tool "(?:run_shell_command|write_file|replace|web_fetch|google_web_search)" not found/;
/** No mode or policy lifts this refusal, so a person should not be sent looking for one. */
const BUILD_FILE = /Modifying build configuration files/;
const BUILD_FILE_NOTE = " (headless, Gemini CLI edits no build file: use another agent)";
/** Gemini CLI ends the message of an HTTP 429 with this advice. */
const RATE_LIMIT_ADVICE = /\n(?:Please wait and try again later|Possible quota limitations in place).*$/;
const BROKEN_STREAM = /^(?:Incomplete JSON segment at the end|Model stream ended without a finish reason)/;
const NO_CAPACITY = /\bcapacity (?:available|exhausted|exceeded)/i;

export const gemini: Adapter = {
  runtime: "gemini",
  title: TITLE,
  program: {
    name: "gemini",
    install: "npm install -g @google/gemini-cli",
    // The first with `--skip-trust`.
    minimum: "0.39.1",
  },
  // It reads GEMINI.md.
  instructionFiles: [],
  // The sign-in method chosen in its settings comes before any key in the environment.
  keyVariables: [],
  sessionVariables: ["GEMINI_CLI", "GEMINI_CLI_IN_SHELL"],
  streams: true,
  runningTotals: [],
  // It has no option for that, and takes further settings only from files that root owns.
  ignoresEffort: true,
  unenforced: {},
  state: geminiState,
  choiceOptions: GEMINI_CHOICE,
  interactive: { resume: "--resume", prompt: "--prompt-interactive" },
  launch: launchGemini,
  transcript: () => new GeminiTranscript(),
  savedUsage: savedGeminiUsage,
  narrator: geminiNarrator,
};

class GeminiTranscript extends EventTranscript {
  /** What the model has said since it last called a tool. */
  private readonly text = new AnswerText();
  /** What stopped the model after its last words, such as a loop. The result may still claim success. */
  private interruption: string | undefined;
  private result: v.InferOutput<typeof Result> | undefined;

  get finished(): boolean {
    return this.result !== undefined;
  }

  read(line: string): void {
    const event = parseEvent(Event, line);
    switch (event?.type) {
      case "init":
        this.session = event.session_id;
        this.activity = "thinking";
        break;
      case "message":
        this.text.add(event.content);
        this.interruption = undefined;
        break;
      case "tool_use":
        this.text.clear();
        // No setting brings this tool back, so its refusal is nothing for a person to act on.
        if (event.tool_name === WITHHELD_TOOL) break;
        this.beginTool(
          event.tool_id,
          toolActivity(event.tool_name, event.parameters),
          toolCall(event.tool_name, event.parameters),
        );
        break;
      case "tool_result":
        this.endTool(event.tool_id, event.error);
        break;
      case "error":
        this.interruption = event.message;
        break;
      case "result":
        this.result = event;
        this.addUsage(spentIn(event));
    }
  }

  conclude(exit: Exit): Conclusion {
    if (this.result?.error) return { failure: failureOf(this.result.error, exit.status) };
    if (this.interruption) {
      const kind = BROKEN_STREAM.test(this.interruption) ? "outage" : "error";
      return { failure: { kind, message: this.interruption } };
    }
    if (this.text.isCut) return failedWith(`${TITLE}'s answer is longer than 4 MiB.`);
    const answer = this.text.toString().trim();
    if (this.result?.status === "success" && answer) return { answer };

    const failure = noAnswer(TITLE, exit);
    // Once a session has begun, stderr also holds the errors of tools, which may say anything.
    if (this.session) return { failure };
    if (exit.status === AUTHENTICATION_FAILED) {
      return { failure: { ...failure, kind: "login", hint: LOGIN_HINT } };
    }
    return { failure: LOST_SESSION.test(exit.stderr) ? { ...failure, kind: "lost_session" } : failure };
  }

  private endTool(id: string, error: v.InferOutput<typeof Problem> | undefined): void {
    const call = this.runningTools.get(id);
    if (call && error && (error.type === "policy_violation" || TAKEN_AWAY.test(error.message))) {
      this.noteDenial(BUILD_FILE.test(error.message) ? call + BUILD_FILE_NOTE : call);
    }
    this.runningTools.delete(id);
    if (!this.usingTool) this.activity = "thinking";
  }
}

function failureOf(error: v.InferOutput<typeof Problem>, exitStatus = 0): AgentFailure {
  const message = error.message.replace(RATE_LIMIT_ADVICE, "").replace(/^\[API Error: (.*)\]$/s, "$1");
  if (BROKEN_STREAM.test(message)) return { kind: "outage", message };

  // The event lacks the HTTP status. Gemini CLI exits with it, of which the system keeps the low byte.
  const status = RATE_LIMIT_ADVICE.test(error.message) ? 429 : exitStatus + 256;
  const otherwise = error.type.endsWith("QuotaError") ? "rate_limit" : undefined;
  const failure = providerFailure(
    { message, status: status >= 400 ? status : undefined, otherwise },
    LOGIN_HINT,
  );
  // It reads that from details of the error which the event leaves out.
  const isSpent = error.type === "TerminalQuotaError" && !NO_CAPACITY.test(message);
  return isSpent ? { ...failure, kind: "usage_limit" } : failure;
}
