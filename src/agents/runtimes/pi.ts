import type * as v from "valibot";
import type { Adapter, Conclusion, Exit, Launch, LaunchRequest } from "../adapter.ts";
import { parseEvent } from "../events.ts";
import { answerCutOff, noAnswer, providerFailure } from "../failures.ts";
import { applyChoice } from "../model-choice.ts";
import { withoutOptions } from "../own-options.ts";
import { toolActivity } from "../tool-calls.ts";
import { EventTranscript } from "../transcript.ts";
import { Event, piNarrator, type Reply, type Spent, contentText } from "./pi/events.ts";
import { piState, sessionFolder } from "./pi/state.ts";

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

  // Even with --no-approve, the folder's own settings could have Pi write its sessions into the folder.
  return { argv, env: { PI_CODING_AGENT_SESSION_DIR: sessionFolder(request) } };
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
        if (event.message.usage) this.count(event.message.usage);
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
        this.count(event.result.usage);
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

  private count({ input, output, cacheRead, cacheWrite, cost }: v.InferOutput<typeof Spent>): void {
    this.addUsage({
      input_tokens: input + cacheRead + cacheWrite,
      output_tokens: output,
      cost_usd: cost?.total,
    });
  }
}
