import * as v from "valibot";
import type { Adapter, Conclusion, Launch, LaunchRequest, Transcript, Usage } from "../adapter.ts";
import { parseEvent } from "../events.ts";
import { noAnswer, providerFailure } from "../failures.ts";

const TITLE = "Codex";
const LOGIN_HINT = "Run `codex login`, or correct CODEX_API_KEY if it is set.";
const SANDBOXES = { read: "read-only", edit: "workspace-write", full: "danger-full-access" };

const Event = v.variant("type", [
  v.object({ type: v.literal("thread.started"), thread_id: v.string() }),
  v.object({
    type: v.literal("item.completed"),
    item: v.object({ type: v.literal("agent_message"), text: v.string() }),
  }),
  v.object({
    type: v.literal("turn.completed"),
    usage: v.object({ input_tokens: v.number(), output_tokens: v.number() }),
  }),
  v.object({ type: v.literal("turn.failed"), error: v.object({ message: v.string() }) }),
]);

export const codex: Adapter = {
  runtime: "codex",
  title: TITLE,
  program: { name: "codex", install: "npm install -g @openai/codex" },
  instructionFiles: ["AGENTS.md"],
  keyVariables: ["CODEX_API_KEY"],
  sessionVariables: ["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
  streams: true,
  runningTotals: ["input_tokens", "output_tokens"],
  unenforced: {},
  launch,
  transcript: () => new CodexTranscript(),
};

function launch({ executable, args, mode, model, session }: LaunchRequest): Launch {
  const argv = [executable, "exec", ...args, "--json", "--skip-git-repo-check", "--sandbox", SANDBOXES[mode]];
  if (model) argv.push("--model", model);
  if (session) argv.push("resume", session);
  return { argv: [...argv, "-"], env: {} };
}

class CodexTranscript implements Transcript {
  session: string | undefined;
  activity: string | undefined;
  usage: Usage = {};
  usingTool = false;
  finished = false;
  readonly denials: string[] = [];
  private answer = "";
  private error: string | undefined;

  read(line: string): void {
    const event = parseEvent(Event, line);
    if (event?.type === "thread.started") this.session = event.thread_id;
    if (event?.type === "item.completed") this.answer = event.item.text.trim();
    if (event?.type === "turn.completed") this.usage = event.usage;
    if (event?.type === "turn.failed") this.error = event.error.message;
    if (event?.type.startsWith("turn.")) this.finished = true;
  }

  conclude(exit: { status: number | undefined; stderr: string }): Conclusion {
    if (this.error) return { failure: providerFailure({ message: this.error }, LOGIN_HINT) };
    return this.finished && this.answer ? { answer: this.answer } : { failure: noAnswer(TITLE, exit) };
  }
}
