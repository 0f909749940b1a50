import * as v from "valibot";
import type {
  Adapter,
  AgentEvent,
  AgentFailure,
  AgentFailureKind,
  Conclusion,
  Exit,
  Usage,
} from "../adapter.ts";
import { noAnswer, providerFailure } from "../failures.ts";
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
import { CLAUDE_CHOICE, claudeState, launchClaude, steeringTakenByClaude } from "./claude-launch.ts";

const count = v.nullish(v.number(), 0);
const SpentByModel = v.record(
  v.string(),
  v.object({
    inputTokens: count,
    outputTokens: count,
    cacheReadInputTokens: count,
    cacheCreationInputTokens: count,
    costUSD: count,
  }),
);
const ToolOutput = v.fallback(
  v.union([
    v.string(),
    v.pipe(
      v.array(v.object({ text: shownText })),
      v.transform((parts) => parts.flatMap(({ text }) => text ?? []).join("\n")),
    ),
  ]),
  "",
);
const Block = v.fallback(
  v.optional(
    v.variant("type", [
      v.object({ type: v.literal("tool_use"), id: v.string(), name: v.string(), input: ToolInput }),
      v.object({
        type: v.literal("tool_result"),
        tool_use_id: v.string(),
        content: ToolOutput,
        is_error: v.nullish(v.boolean()),
      }),
      v.object({ type: v.literal("text"), text: shownText }),
      v.object({ type: v.literal("thinking"), thinking: shownText }),
    ]),
  ),
  undefined,
);
const Retry = v.object({
  type: v.literal("system"),
  subtype: v.literal("api_retry"),
  attempt: v.number(),
  error: v.string(),
  error_status: v.nullish(v.number()),
});
const Result = v.object({
  type: v.literal("result"),
  subtype: v.string(),
  is_error: v.boolean(),
  result: v.nullish(v.string(), ""),
  errors: v.optional(v.array(v.string()), []),
  api_error_status: v.nullish(v.number()),
  terminal_reason: shownText,
  modelUsage: v.optional(SpentByModel, {}),
  model_usage_since_last_result: v.optional(SpentByModel),
  permission_denials: v.optional(v.array(v.object({ tool_name: v.string(), tool_input: ToolInput })), []),
});
const Message = v.object({
  id: shownText,
  model: shownText,
  content: v.array(Block),
  usage: v.fallback(
    v.optional(
      v.object({
        input_tokens: count,
        output_tokens: count,
        cache_read_input_tokens: count,
        cache_creation_input_tokens: count,
      }),
    ),
    undefined,
  ),
});
const Event = v.variant("type", [
  v.variant("subtype", [
    v.object({ type: v.literal("system"), subtype: v.literal("init"), session_id: v.string() }),
    Retry,
  ]),
  v.object({
    type: v.picklist(["assistant", "user"]),
    message: Message,
    /** The class of a failure, where the message only words one, as the result will again. */
    error: shownText,
  }),
  Result,
  v.object({
    type: v.literal("rate_limit_event"),
    rate_limit_info: v.object({ status: v.string(), resetsAt: v.nullish(v.number()) }),
  }),
]);

const TYPES =
  /^(?:system|assistant|user|result|rate_limit_event|stream_event|tool_progress|tool_use_summary|command_lifecycle)$/;

const claudeNarrator = narrator(TYPES, Event, (event) => {
  switch (event.type) {
    case "assistant":
      return event.error ? [] : event.message.content.flatMap(narrateBlock);
    case "user":
      return event.message.content.filter((block) => block?.type === "tool_result").flatMap(narrateBlock);
    case "system":
      return event.subtype === "api_retry" ? entry("note", `Trying the model again: ${event.error}`) : [];
    case "result":
      return [...entry("error", event.is_error ? errorOf(event) : ""), ...usageEntry(spentIn(event))];
    default:
      return [];
  }
});

function errorOf({ result, errors, subtype }: v.InferOutput<typeof Result>): string {
  return result || errors.join("\n") || subtype;
}

function spentIn(result: v.InferOutput<typeof Result>): Usage {
  const usage = { input_tokens: 0, output_tokens: 0, cost_usd: 0 };
  // After a resume, `modelUsage` and `total_cost_usd` count the session's earlier turns too.
  for (const spent of Object.values(result.model_usage_since_last_result ?? result.modelUsage)) {
    usage.input_tokens += spent.inputTokens + spent.cacheReadInputTokens + spent.cacheCreationInputTokens;
    usage.output_tokens += spent.outputTokens;
    usage.cost_usd += spent.costUSD;
  }
  return usage;
}

function narrateBlock(block: v.InferOutput<typeof Block>): AgentEvent[] {
  switch (block?.type) {
    case "text":
      return entry("says", block.text);
    case "thinking":
      return entry("thinks", block.thinking);
    case "tool_use":
      return callEntry(block.id, block.name, block.input);
    case "tool_result":
      return resultEntry(block.tool_use_id, block.content, block.is_error === true);
    default:
      return [];
  }
}

const TITLE = "Claude Code";
const LOGIN_HINT = "Run `claude auth login`, or correct ANTHROPIC_API_KEY if it is set.";
const LOST_SESSION = /No conversation found with session ID|--allow-account-switch/;
const REFUSED_AS_ROOT = /cannot be used with root/;
/** The first retries may renew a token. After those it would ask with the same bad key for minutes. */
const HOPELESS_LOGIN_ATTEMPT = 3;
/** By the class that Claude Code gives an error. Any other that has no status is a connection's. */
const ERROR_CLASSES = new Map<string | undefined, AgentFailureKind>([
  ["authentication_failed", "login"],
  ["oauth_org_not_allowed", "login"],
  ["account_on_hold", "login"],
  ["cloud_credential_error", "login"],
  ["billing_error", "usage_limit"],
  ["rate_limit", "rate_limit"],
  ["invalid_request", "error"],
  ["model_not_found", "error"],
  ["max_output_tokens", "error"],
]);

export const claude: Adapter = {
  runtime: "claude",
  title: TITLE,
  program: {
    name: "claude",
    install: "npm install -g @anthropic-ai/claude-code",
    // Older ones do not report what a resumed turn used, and before 2.1.162 `--tools` did not hold.
    minimum: "2.1.312",
  },
  // Leaving out the folder's settings leaves out its instruction files too.
  instructionFiles: [],
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  sessionVariables: [
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_EFFORT",
    "CLAUDE_PID",
  ],
  streams: true,
  runningTotals: [],
  unenforced: {},
  state: claudeState,
  choiceOptions: CLAUDE_CHOICE,
  interactive: { resume: "--resume", prompt: "--" },
  launch: launchClaude,
  steeringTaken: steeringTakenByClaude,
  transcript: () => new ClaudeTranscript(),
  narrator: claudeNarrator,
};

class ClaudeTranscript extends EventTranscript {
  private retry: v.InferOutput<typeof Retry> | undefined;
  private resetsAt: number | undefined;
  private result: v.InferOutput<typeof Result> | undefined;
  private errorClass: string | undefined;
  private streamed = new StreamedUsage();

  get estimatedCost(): number | undefined {
    return this.streamed.estimatedCost || undefined;
  }

  get finished(): boolean {
    if (this.result) return true;
    return this.retry?.error_status === 401 && this.retry.attempt >= HOPELESS_LOGIN_ATTEMPT;
  }

  read(line: string): void {
    const event = parseEvent(Event, line);
    if (!event) return;
    if (event.type === "rate_limit_event") {
      const { status, resetsAt } = event.rate_limit_info;
      this.resetsAt = status === "rejected" && resetsAt ? resetsAt * 1000 : undefined;
      return;
    }
    this.retry = undefined;

    if (event.type === "result") {
      this.takeResult(event);
    } else if (event.type !== "system") {
      for (const block of event.message.content) this.followTool(block);
      if (event.type === "assistant") {
        this.errorClass = event.error;
        this.countStreamed(event.message);
      }
    } else if (event.subtype === "api_retry") {
      this.retry = event;
      this.activity = "waiting to try the model again";
    } else {
      this.session = event.session_id;
      this.result = undefined;
      this.activity = "thinking";
    }
  }

  conclude(exit: Exit): Conclusion {
    const answer = this.result?.is_error === false && this.result.result.trim();
    if (answer) return { answer };

    const { resetsAt } = this;
    const failure = this.failure(exit);
    // Its words for a plan's limits vary. The event of a passing 429 says `rejected` too, but names no reset.
    const isPlanLimit = resetsAt && ["usage_limit", "rate_limit"].includes(failure.kind);
    return { failure: isPlanLimit ? { ...failure, kind: "usage_limit", resetsAt } : failure };
  }

  private failure(exit: Exit): AgentFailure {
    const { result, retry } = this;
    const unexplained = noAnswer(TITLE, exit);
    if (!this.session && LOST_SESSION.test(exit.stderr)) return { ...unexplained, kind: "lost_session" };
    if (!this.session && REFUSED_AS_ROOT.test(exit.stderr)) {
      return {
        ...unexplained,
        kind: "sandbox",
        hint: "Run as an ordinary user, or without --autonomy full.",
      };
    }

    if (result?.is_error) {
      const status = result.api_error_status ?? undefined;
      const passes = status === undefined && result.terminal_reason === "api_error";
      const otherwise = ERROR_CLASSES.get(this.errorClass);
      return providerFailure({ message: errorOf(result), status, otherwise, passes }, LOGIN_HINT);
    }
    if (!retry) return unexplained;

    const message = `The model's provider kept failing: ${retry.error}.`;
    if (!retry.error_status) return { kind: "outage", message };
    return providerFailure({ message, status: retry.error_status }, LOGIN_HINT);
  }

  private followTool(block: v.InferOutput<typeof Block>): void {
    if (block?.type === "tool_result") this.runningTools.delete(block.tool_use_id);
    if (block?.type === "tool_use")
      this.beginTool(block.id, toolActivity(block.name.toLowerCase(), block.input));
  }

  private countStreamed(message: v.InferOutput<typeof Message>): void {
    const { input, output } = this.streamed;
    this.streamed.add(message);
    this.addUsage({
      input_tokens: this.streamed.input - input,
      output_tokens: this.streamed.output - output,
    });
  }

  private takeResult(result: v.InferOutput<typeof Result>): void {
    this.result = result;
    for (const { tool_name, tool_input } of result.permission_denials) {
      this.noteDenial(toolCall(tool_name, tool_input));
    }

    if (Object.keys(result.model_usage_since_last_result ?? result.modelUsage).length === 0) return;

    // These figures take the place of those that were streamed.
    this.addUsage({ input_tokens: -this.streamed.input, output_tokens: -this.streamed.output });
    this.streamed = new StreamedUsage();
    this.addUsage(spentIn(result));
  }
}

/** Dollars for a million input tokens, at or above the list price of each family's current models. */
const INPUT_PRICES = { haiku: 1, sonnet: 3, opus: 5 };
const DEAREST_INPUT_PRICE = 10;
/** What other tokens cost, as multiples of that. */
const WEIGHTS = { output: 5, cacheRead: 0.1, cacheWrite: 2 };
const CHARACTERS_PER_TOKEN = 4;
/** The replies of subagents overlap, but never this many. */
const OPEN_REPLIES = 200;

/**
 * What the replies since the last `result` have used. Only a `result` names a cost, and an attempt that is
 * ended prints none.
 */
class StreamedUsage {
  input = 0;
  output = 0;
  estimatedCost = 0;
  /** The output tokens counted so far, by reply. Each block of a reply is an event that repeats its usage. */
  private readonly counted = new Map<string, number>();

  add({ id = "", model = "", usage, content }: v.InferOutput<typeof Message>): void {
    if (!usage || model === "<synthetic>") return;

    const earlier = this.counted.get(id);
    const output = Math.max(0, usage.output_tokens - (earlier ?? 0));
    this.output += output;
    // The count is that of the reply's start, so the length of what it holds is often the better guide.
    let weight = Math.max(output, JSON.stringify(content).length / CHARACTERS_PER_TOKEN) * WEIGHTS.output;

    if (earlier === undefined) {
      const { input_tokens, cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage;
      this.input += input_tokens + read + written;
      weight += input_tokens + read * WEIGHTS.cacheRead + written * WEIGHTS.cacheWrite;
    }
    this.estimatedCost += (weight * inputPrice(model)) / 1e6;

    this.counted.set(id, (earlier ?? 0) + output);
    const [oldest = ""] = this.counted.keys();
    if (this.counted.size > OPEN_REPLIES) this.counted.delete(oldest);
  }
}

function inputPrice(model: string): number {
  return Object.entries(INPUT_PRICES).find(([family]) => model.includes(family))?.[1] ?? DEAREST_INPUT_PRICE;
}
