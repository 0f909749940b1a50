import { join } from "node:path";
import type { Adapter, AgentFailure, Conclusion, Exit, Launch, LaunchRequest } from "../adapter.ts";
import { ownMode } from "../arguments.ts";
import { answerCutOff, noAnswer, providerFailure } from "../failures.ts";
import {
  AnswerText,
  EventTranscript,
  entry,
  failedWith,
  narrator,
  parseEvent,
  resultEntry,
  usageEntry,
} from "../transcript.ts";
import type { BridgeSettings } from "./acp-bridge.ts";
import { BridgeEvent } from "./acp-turn.ts";

const TITLE = "The ACP agent";
const LOGIN_HINT = "Start the agent's program yourself and sign in, or set its API key.";
const AUTHENTICATION_REQUIRED = -32000;

const STOPS = new Map([
  ["max_turn_requests", `${TITLE} stopped at its limit of requests for one turn.`],
  ["refusal", `${TITLE} refused to go on.`],
  ["cancelled", `${TITLE} cancelled its turn.`],
]);

const TYPES = /^(?:session|thought|text|tool|tool_end|denied|usage|stop|failed)$/;

const acpNarrator = narrator(TYPES, BridgeEvent, (event) => {
  if (event.type === "text") return entry("words", event.text);
  if (event.type === "tool") {
    const { id, activity, command, edits } = event;
    return [{ kind: "tool", id, text: command ? `$ ${command}` : activity, edits }];
  }
  if (event.type === "tool_end") return resultEntry(event.id, event.output, event.failed === true);
  if (event.type === "usage") return usageEntry(event.usage, { wholeSession: "cost_usd" in event.usage });
  if (event.type === "denied") return entry("error", `Refused: ${event.what}`);
  return event.type === "failed" ? entry("error", event.message) : [];
});

export const acp: Adapter = {
  runtime: "acp",
  title: "An ACP agent",
  instructionFiles: [],
  keyVariables: [],
  sessionVariables: [],
  streams: true,
  runningTotals: ["cost_usd"],
  unenforced: {
    read: "An ACP agent is read-only only where it asks first: unasked, it can run anything and write any file you can, though none reaches a branch.",
    edit: "An ACP agent is limited only where it asks first: unasked, it can run anything and write any file you can.",
  },
  loadsFolderSettings: true,
  choiceOptions: { model: ["--model"] },
  launch: launchBridge,
  transcript: () => new AcpTranscript(),
  narrator: acpNarrator,
};

function launchBridge(request: LaunchRequest): Launch {
  const { executable, args, cwd, allow, session, model, effort, attached } = request;
  // The build puts the bridge beside the program's chunks and the library.
  const bridge = join(import.meta.dirname, "acp-bridge.js");
  const settings: BridgeSettings = { cwd, mode: ownMode(request), allow, session, model, effort, attached };
  return { argv: [process.execPath, bridge, JSON.stringify(settings), executable, ...args], env: {} };
}

class AcpTranscript extends EventTranscript {
  /** What the agent has said since it last called a tool. */
  private readonly text = new AnswerText();
  private last: Extract<BridgeEvent, { type: "stop" | "failed" }> | undefined;

  get finished(): boolean {
    return this.last !== undefined;
  }

  read(line: string): void {
    const event = parseEvent(BridgeEvent, line);
    switch (event?.type) {
      case "session":
        this.session = event.id;
        this.activity = "thinking";
        break;
      case "text":
        this.text.add(event.text);
        break;
      case "tool":
        if (!this.runningTools.has(event.id)) this.text.clear();
        this.beginTool(event.id, event.activity);
        break;
      case "tool_end":
        this.runningTools.delete(event.id);
        if (!this.usingTool) this.activity = "thinking";
        break;
      case "denied":
        this.noteDenial(event.what);
        break;
      case "usage":
        // Agents give zero where their provider reported nothing.
        Object.assign(
          this.usage,
          Object.fromEntries(Object.entries(event.usage).filter(([, amount]) => amount)),
        );
        break;
      case "stop":
      case "failed":
        this.last = event;
    }
  }

  conclude(exit: Exit): Conclusion {
    if (!this.last) return { failure: noAnswer(TITLE, exit) };
    if (this.last.type === "failed") return { failure: failureOf(this.last) };

    const { reason } = this.last;
    if (reason === "max_tokens") return { failure: answerCutOff(TITLE) };
    if (reason !== "end_turn") return failedWith(STOPS.get(reason) ?? `${TITLE} stopped: ${reason}.`);
    if (this.text.isCut) return failedWith(`${TITLE}'s answer is longer than 4 MiB.`);

    const answer = this.text.toString().trim();
    if (answer) return { answer };
    // Some agents end their turn at a refusal, without a word.
    const refused = this.denials.length > 0 ? ` It was not allowed to use: ${this.denials.join(", ")}.` : "";
    return failedWith(`${TITLE} ended its turn without an answer.${refused}`);
  }
}

function failureOf({ during, code = 0, message }: Extract<BridgeEvent, { type: "failed" }>): AgentFailure {
  // The protocol has a code for a missing login alone. Gemini CLI gives the provider's HTTP status as its code.
  const httpStatus = code >= 400 && code < 600 ? code : undefined;
  const status = code === AUTHENTICATION_REQUIRED ? 401 : httpStatus;
  // JSON-RPC calls any fault of the agent an "Internal error", which is no word of a provider's outage.
  const cause = message.replace(/^Internal error\W*/, "") || "The agent gave no reason for its failure.";
  const failure = providerFailure({ message: cause, status }, LOGIN_HINT);
  return during === "load" && failure.kind === "error" ? { ...failure, kind: "lost_session" } : failure;
}
