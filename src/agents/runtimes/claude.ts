import * as v from "valibot";
import type { Adapter, Conclusion, Transcript, Usage } from "../adapter.ts";
import { noteDenial, parseEvent } from "../events.ts";
import { noAnswer, providerFailure } from "../failures.ts";
import { ToolInput, toolActivity, toolCall } from "../progress.ts";
import { launchClaude } from "./claude-launch.ts";

const TITLE = "Claude Code";
const LOGIN_HINT = "Run `claude auth login`, or correct ANTHROPIC_API_KEY if it is set.";
const LOST_SESSION = /No conversation found with session ID/;

const count = v.optional(v.number(), 0);
const Block = v.fallback(
  v.variant("type", [
    v.object({ type: v.literal("tool_use"), id: v.string(), name: v.string(), input: ToolInput }),
    v.object({ type: v.literal("tool_result"), tool_use_id: v.string() }),
    v.object({ type: v.literal("other") }),
  ]),
  { type: "other" },
);
const Result = v.object({
  type: v.literal("result"),
  is_error: v.boolean(),
  result: v.nullish(v.string(), ""),
  errors: v.optional(v.array(v.string()), []),
  api_error_status: v.nullish(v.number()),
  total_cost_usd: v.optional(v.number()),
  usage: v.optional(
    v.object({
      input_tokens: count,
      output_tokens: count,
      cache_read_input_tokens: count,
      cache_creation_input_tokens: count,
    }),
  ),
  permission_denials: v.optional(v.array(v.object({ tool_name: v.string(), tool_input: ToolInput })), []),
});
const Event = v.variant("type", [
  v.object({ type: v.literal("system"), subtype: v.string(), session_id: v.string() }),
  v.object({ type: v.picklist(["assistant", "user"]), message: v.object({ content: v.array(Block) }) }),
  Result,
]);

export const claude: Adapter = {
  runtime: "claude",
  title: TITLE,
  program: { name: "claude", install: "npm install -g @anthropic-ai/claude-code" },
  // Leaving out the folder's settings leaves out its CLAUDE.md too.
  instructionFiles: [],
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  sessionVariables: ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT"],
  streams: true,
  runningTotals: [],
  unenforced: {},
  launch: launchClaude,
  transcript: () => new ClaudeTranscript(),
};

class ClaudeTranscript implements Transcript {
  session: string | undefined;
  activity: string | undefined;
  usage: Usage = {};
  readonly denials: string[] = [];
  private readonly runningTools = new Set<string>();
  private result: v.InferOutput<typeof Result> | undefined;

  get usingTool(): boolean {
    return this.runningTools.size > 0;
  }

  get finished(): boolean {
    return this.result !== undefined;
  }

  read(line: string): void {
    const event = parseEvent(Event, line);
    if (event?.type === "system" && event.subtype === "init") this.session = event.session_id;
    if (event?.type === "assistant" || event?.type === "user") {
      for (const block of event.message.content) {
        if (block.type === "tool_result") this.runningTools.delete(block.tool_use_id);
        if (block.type === "tool_use") {
          this.runningTools.add(block.id);
          this.activity = toolActivity(block.name.toLowerCase(), block.input);
        }
      }
    }
    if (event?.type === "result") {
      this.result = event;
      for (const denial of event.permission_denials)
        noteDenial(this.denials, toolCall(denial.tool_name, denial.tool_input));
    }
  }

  conclude(exit: { status: number | undefined; stderr: string }): Conclusion {
    const { result } = this;
    if (result && !result.is_error && result.result.trim()) return { answer: result.result.trim() };
    if (LOST_SESSION.test(exit.stderr))
      return { failure: { ...noAnswer(TITLE, exit), kind: "lost_session" } };
    if (!result?.is_error) return { failure: noAnswer(TITLE, exit) };
    const message = result.result || result.errors.join("\n");
    return {
      failure: providerFailure({ message, status: result.api_error_status ?? undefined }, LOGIN_HINT),
    };
  }
}
