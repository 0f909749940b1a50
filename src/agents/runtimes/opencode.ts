import * as v from "valibot";
import type { Adapter, AgentFailure, Conclusion, Exit, Usage } from "../adapter.ts";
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
  toolCall,
  usageEntry,
} from "../transcript.ts";
import { findJobsSessions, launchOpenCode, OPENCODE_CHOICE, openCodeState } from "./opencode-launch.ts";

const count = v.optional(v.number(), 0);
const StepEnd = v.object({
  reason: v.string(),
  cost: count,
  tokens: v.optional(
    v.object({
      input: count,
      output: count,
      reasoning: count,
      cache: v.optional(v.object({ read: count, write: count }), {}),
    }),
    {},
  ),
});
const Problem = v.object({
  name: v.string(),
  data: v.optional(
    v.object({
      message: v.optional(v.string()),
      statusCode: v.optional(v.number()),
      isRetryable: v.optional(v.boolean()),
      responseBody: v.optional(v.string()),
    }),
    {},
  ),
});
const Tool = v.object({
  tool: v.string(),
  callID: v.optional(v.string(), ""),
  state: v.object({
    input: ToolInput,
    output: shownText,
    error: v.optional(v.string(), ""),
    /** A command's exit status, and the files of a patch. */
    metadata: v.fallback(
      v.object({
        exit: v.nullish(v.number()),
        files: v.optional(v.array(v.object({ filePath: v.string() }))),
      }),
      {},
    ),
  }),
});
const sessionID = v.string();
const Event = v.variant("type", [
  v.object({ type: v.literal("step_start"), sessionID }),
  v.object({ type: v.literal("text"), sessionID, part: v.object({ text: v.string() }) }),
  v.object({ type: v.literal("tool_use"), sessionID, part: Tool }),
  v.object({ type: v.literal("step_finish"), sessionID, part: StepEnd }),
  v.object({ type: v.literal("error"), sessionID, error: Problem }),
  // Our plugin prints these two.
  v.object({ type: v.literal("deskmoot_alive") }),
  v.object({
    type: v.literal("deskmoot_tool"),
    sessionID,
    callID: v.string(),
    tool: v.string(),
    input: ToolInput,
  }),
]);

const TYPES = /^(?:text|reasoning|tool_use|error|(?:step|deskmoot)_\w+)$/;

const openCodeNarrator = narrator(TYPES, Event, (event) => {
  if (event.type === "text") return entry("says", event.part.text);
  if (event.type === "error") return entry("error", event.error.data.message ?? event.error.name);
  if (event.type === "step_finish") return usageEntry(spentIn(event.part));
  if (event.type === "deskmoot_tool") return callEntry(event.callID, event.tool, event.input);
  if (event.type !== "tool_use") return [];

  const { tool, callID, state } = event.part;
  const failed = Boolean(state.error || state.metadata.exit);
  const paths = state.metadata.files?.map(({ filePath }) => filePath);
  return [
    ...callEntry(callID, tool, state.input),
    ...resultEntry(callID, state.error || state.output, failed),
    ...(paths && !failed ? [{ kind: "files" as const, paths }] : []),
  ];
});

function spentIn({ tokens, cost }: v.InferOutput<typeof StepEnd>): Usage {
  return {
    input_tokens: tokens.input + tokens.cache.read + tokens.cache.write,
    cached_input_tokens: tokens.cache.read,
    output_tokens: tokens.output + tokens.reasoning,
    cost_usd: cost,
  };
}

const TITLE = "OpenCode";
const LOGIN_HINT = "Run `opencode auth login`, or set your provider's API key.";
const LOST_SESSION = /Session not found/;
const REFUSED = /^The user (?:has specified a rule|rejected permission)/;
/** A tool that a permission takes away is reported just like one that the model made up. */
const UNAVAILABLE = /^Model tried to call unavailable tool/;
const WITHHELD_TOOLS = ["bash", "edit", "write", "apply_patch", "webfetch", "websearch", "task"];
const LOGGED_MODEL_ERROR = /message="stream error".* error\.error="((?:\\.|[^"\\])*)"/g;
/** After a step that ends for one of these reasons, OpenCode asks the model again. */
const GOES_ON = ["tool-calls", "unknown"];
/** A reply that breaks off ends its step as `unknown`, and OpenCode asks again at once and without end. */
const MOST_CUT_STEPS = 5;

export const opencode: Adapter = {
  runtime: "opencode",
  title: TITLE,
  program: {
    name: "opencode",
    install: "npm install -g opencode-ai",
    // It must know `run --auto`.
    minimum: "1.18.5",
  },
  // Turning the folder's config off turns its instruction files off too.
  instructionFiles: [],
  keyVariables: [],
  sessionVariables: ["OPENCODE", "OPENCODE_PID", "AGENT"],
  streams: true,
  runningTotals: [],
  unenforced: {},
  state: openCodeState,
  choiceOptions: OPENCODE_CHOICE,
  interactive: { resume: "--session", prompt: "--prompt", effort: () => [], findSessions: findJobsSessions },
  launch: launchOpenCode,
  transcript: () => new OpenCodeTranscript(),
  narrator: openCodeNarrator,
};

/** One request to the model, and the tool calls that it made. */
interface Step {
  text: string;
  calledTool: boolean;
  reason?: string;
}

class OpenCodeTranscript extends EventTranscript {
  private step: Step | undefined;
  private error: v.InferOutput<typeof Problem> | undefined;
  private reporterLoaded = false;
  private cutSteps = 0;

  override get usingTool(): boolean {
    // Each call is noted with its session. The end of a subagent's is never printed, so only our own count.
    if (this.reporterLoaded) return [...this.runningTools.values()].includes(this.session);
    // Without our plugin, as under --pure, any open step may hold a call.
    return this.step !== undefined && this.step.reason === undefined && this.error === undefined;
  }

  /** There is no closing event. After an overflow, OpenCode shortens the history and goes on. */
  get finished(): boolean {
    if (this.cutSteps >= MOST_CUT_STEPS) return true;
    if (this.error) return this.error.name !== "ContextOverflowError";
    return this.step?.reason !== undefined && !GOES_ON.includes(this.step.reason) && !this.step.calledTool;
  }

  read(line: string): void {
    const event = parseEvent(Event, line);
    if (!event) return;
    if (event.type === "deskmoot_alive") {
      this.reporterLoaded = true;
      return;
    }
    if (event.type === "deskmoot_tool") {
      this.beginTool(event.callID, toolActivity(event.tool, event.input), event.sessionID);
      return;
    }
    this.session = event.sessionID;

    if (event.type === "error") this.error ??= event.error;
    if (event.type === "step_start") {
      this.step = { text: "", calledTool: false };
      this.error = undefined;
      this.activity ??= "thinking";
    }
    if (!this.step) return;

    if (event.type === "text") this.step.text = [this.step.text, event.part.text].join("\n").trim();
    if (event.type === "tool_use") {
      const { tool, callID, state } = event.part;
      this.runningTools.delete(callID);
      this.step.calledTool = true;
      this.activity = toolActivity(tool, state.input);
      const withheld = UNAVAILABLE.test(state.error) && WITHHELD_TOOLS.includes(tool);
      if (withheld || REFUSED.test(state.error)) this.noteDenial(toolCall(tool, state.input));
    }
    if (event.type === "step_finish") {
      const { reason } = event.part;
      this.step.reason = reason;
      this.cutSteps = reason === "unknown" && !this.step.calledTool ? this.cutSteps + 1 : 0;
      this.addUsage(spentIn(event.part));
    }
  }

  conclude(exit: Exit): Conclusion {
    if (this.error) return { failure: failureOf(this.error) };
    if (this.cutSteps >= MOST_CUT_STEPS) {
      return { failure: { kind: "outage", message: "The model's replies kept breaking off." } };
    }
    if (this.step?.reason === "length") return { failure: answerCutOff(TITLE) };
    if (this.finished && this.step?.reason === "stop" && this.step.text) return { answer: this.step.text };

    // While it waits to try the model again, which can take days, only its log says why.
    const logged = [...exit.stderr.matchAll(LOGGED_MODEL_ERROR)].at(-1)?.[1];
    if (logged && exit.status === undefined && !this.usingTool) {
      // The log gives no status, but OpenCode waits only after an error that may pass.
      return { failure: providerFailure({ message: logged, status: 503 }, LOGIN_HINT) };
    }

    const failure = noAnswer(TITLE, exit);
    const lost = !this.session && LOST_SESSION.test(exit.stderr);
    return { failure: lost ? { ...failure, kind: "lost_session" } : failure };
  }
}

function failureOf({ name, data }: v.InferOutput<typeof Problem>): AgentFailure {
  const message = data.message ?? name;
  if (name === "ProviderAuthError") return { kind: "login", message, hint: LOGIN_HINT };
  // The body holds the provider's code for the error, which tells an empty account from a busy one.
  const described = data.responseBody ? `${message} ${data.responseBody}` : message;
  const error = { message: described, status: data.statusCode, passes: data.isRetryable };
  return { ...providerFailure(error, LOGIN_HINT), message };
}
