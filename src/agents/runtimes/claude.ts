import * as v from "valibot";
import type { Adapter, AgentFailure, Conclusion, Transcript, Usage } from "../adapter.ts";
import { noteDenial, parseEvent } from "../events.ts";
import { noAnswer, providerFailure } from "../failures.ts";
import { addUsage, ToolInput, toolActivity, toolCall } from "../progress.ts";
import { launchClaude } from "./claude-launch.ts";

const TITLE = "Claude Code";
const LOGIN_HINT = "Run `claude auth login`, or correct ANTHROPIC_API_KEY if it is set.";
const LOST_SESSION = /No conversation found with session ID|--allow-account-switch/;
const REFUSED_AS_ROOT = /cannot be used with root/;
/** The first retries may renew a token. After those it would ask with the same bad key for minutes. */
const HOPELESS_LOGIN_ATTEMPT = 3;

const count = v.optional(v.number(), 0);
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
const Block = v.fallback(
  v.optional(
    v.variant("type", [
      v.object({ type: v.literal("tool_use"), id: v.string(), name: v.string(), input: ToolInput }),
      v.object({ type: v.literal("tool_result"), tool_use_id: v.string() }),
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
  modelUsage: v.optional(SpentByModel, {}),
  model_usage_since_last_result: v.optional(SpentByModel),
  permission_denials: v.optional(v.array(v.object({ tool_name: v.string(), tool_input: ToolInput })), []),
});
const Event = v.variant("type", [
  v.variant("subtype", [
    v.object({ type: v.literal("system"), subtype: v.literal("init"), session_id: v.string() }),
    Retry,
  ]),
  v.object({ type: v.picklist(["assistant", "user"]), message: v.object({ content: v.array(Block) }) }),
  Result,
  v.object({
    type: v.literal("rate_limit_event"),
    rate_limit_info: v.object({ status: v.string(), resetsAt: v.nullish(v.number()) }),
  }),
]);

export const claude: Adapter = {
  runtime: "claude",
  title: TITLE,
  program: { name: "claude", install: "npm install -g @anthropic-ai/claude-code" },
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
  launch: launchClaude,
  transcript: () => new ClaudeTranscript(),
};

class ClaudeTranscript implements Transcript {
  session: string | undefined;
  activity: string | undefined;
  readonly usage: Usage = {};
  readonly denials: string[] = [];
  private readonly runningTools = new Set<string>();
  private retry: v.InferOutput<typeof Retry> | undefined;
  private resetsAt: number | undefined;
  private result: v.InferOutput<typeof Result> | undefined;

  get usingTool(): boolean {
    return this.runningTools.size > 0;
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
    } else if (event.subtype === "api_retry") {
      this.retry = event;
      this.activity = "waiting to try the model again";
    } else {
      this.session = event.session_id;
      this.result = undefined;
      this.activity = "thinking";
    }
  }

  conclude(exit: { status: number | undefined; stderr: string }): Conclusion {
    const answer = this.result?.is_error === false && this.result.result.trim();
    if (answer) return { answer };

    const { resetsAt } = this;
    const failure = this.failure(exit);
    return { failure: resetsAt && failure.kind === "usage_limit" ? { ...failure, resetsAt } : failure };
  }

  private failure(exit: { status: number | undefined; stderr: string }): AgentFailure {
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
      const message = result.result || result.errors.join("\n") || result.subtype;
      return providerFailure({ message, status: result.api_error_status ?? undefined }, LOGIN_HINT);
    }
    if (!retry) return unexplained;

    const message = `The model's provider kept failing: ${retry.error}.`;
    if (!retry.error_status) return { kind: "outage", message };
    return providerFailure({ message, status: retry.error_status }, LOGIN_HINT);
  }

  private followTool(block: v.InferOutput<typeof Block>): void {
    if (block?.type === "tool_result") this.runningTools.delete(block.tool_use_id);
    if (block?.type === "tool_use") {
      this.runningTools.add(block.id);
      this.activity = toolActivity(block.name.toLowerCase(), block.input);
    }
  }

  private takeResult(result: v.InferOutput<typeof Result>): void {
    this.result = result;
    for (const { tool_name, tool_input } of result.permission_denials) {
      noteDenial(this.denials, toolCall(tool_name, tool_input));
    }

    // After a resume, `modelUsage` and `total_cost_usd` count the session's earlier turns too.
    for (const spent of Object.values(result.model_usage_since_last_result ?? result.modelUsage)) {
      addUsage(this.usage, {
        input_tokens: spent.inputTokens + spent.cacheReadInputTokens + spent.cacheCreationInputTokens,
        output_tokens: spent.outputTokens,
        cost_usd: spent.costUSD,
      });
    }
  }
}
