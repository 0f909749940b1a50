// A program of its own: `acp-bridge.js <settings as JSON> <agent> [arguments]`, with the prompt on stdin.
// An attempt reads and writes files so that it outlives its runner, but an ACP agent needs a live peer.

import { spawn } from "node:child_process";
import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { constants } from "node:os";
import { basename, dirname, join } from "node:path";
import { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { setImmediate, setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  type ClientContext,
  type ContentBlock,
  client,
  type LoadSessionResponse,
  type NewSessionRequest,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type SessionConfigOption,
} from "@agentclientprotocol/sdk";
import * as v from "valibot";
import { version } from "../../../package.json";
import type { LaunchRequest, Usage } from "../adapter.ts";
import { AcpTurn, type BridgeEvent, type Emit } from "./acp-turn.ts";

export type BridgeSettings = Pick<
  LaunchRequest,
  "cwd" | "mode" | "allow" | "session" | "model" | "effort" | "attached"
>;

type Session = LoadSessionResponse & { sessionId: string };

/** Modes have no standard names, but agents that have one by this name ask before they act in it. */
const ASKING_MODE = "default";
const METHOD_NOT_FOUND = -32601;

/** Opens or loads a session and sends it one prompt. */
class Conversation {
  private during: "start" | "load" | "prompt" = "start";
  private sessionId: string | undefined;
  private takesImages = false;
  /** Setting one option may change the others, as a model does its levels of effort. */
  private options: SessionConfigOption[] = [];
  private readonly agent: ClientContext;
  private readonly settings: BridgeSettings;
  private readonly turn: AcpTurn;

  constructor(agent: ClientContext, settings: BridgeSettings, turn: AcpTurn) {
    this.agent = agent;
    this.settings = settings;
    this.turn = turn;
  }

  /** Gives the final event. */
  async hold(prompt: string, emit: Emit): Promise<BridgeEvent> {
    try {
      const session = await this.open(emit);
      this.options = session.configOptions ?? [];
      await this.chooseMode(session);
      await this.chooseModel(session);
      await this.chooseEffort(session);
      return await this.ask(session, prompt, emit);
    } catch (error) {
      const code = error instanceof RequestError ? error.code : undefined;
      return { type: "failed", during: this.during, code, message: describe(error) };
    }
  }

  async cancel(): Promise<void> {
    this.turn.cancelled = true;
    if (this.sessionId) await this.agent.notify("session/cancel", { sessionId: this.sessionId });
  }

  private async open(emit: Emit): Promise<Session> {
    // We offer neither files nor terminals, so the agent uses its own tools.
    const { protocolVersion, agentCapabilities } = await this.agent.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
      clientInfo: { name: "deskmoot", version },
    });
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Error(`The agent speaks version ${protocolVersion} of ACP, not ${PROTOCOL_VERSION}.`);
    }

    this.takesImages = agentCapabilities?.promptCapabilities?.image === true;
    const { cwd, session: sessionId } = this.settings;
    const place: NewSessionRequest = { cwd, mcpServers: [] };
    const resumes = agentCapabilities?.sessionCapabilities?.resume ? "session/resume" : undefined;
    const reopens = agentCapabilities?.loadSession ? "session/load" : resumes;

    this.during = sessionId ? "load" : "start";
    if (sessionId && !reopens) throw new Error("The agent can no longer take up an earlier session.");
    const session: Session =
      sessionId && reopens
        ? { ...(await this.agent.request(reopens, { ...place, sessionId })), sessionId }
        : await this.agent.request("session/new", place);

    this.during = "start";
    emit({ type: "session", id: reopens && session.sessionId });
    return session;
  }

  /** The user's arguments or settings may have chosen a mode in which the agent never asks. */
  private async chooseMode({ sessionId, modes }: Session): Promise<void> {
    if (this.settings.mode === "full") return;

    // The option takes the place of `modes`, which an agent need not give as well.
    const option = this.optionFor("mode");
    if (option && valuesOf(option).includes(ASKING_MODE)) {
      if (option.currentValue !== ASKING_MODE) await this.setOption(sessionId, option, ASKING_MODE);
    } else if (
      modes?.currentModeId !== ASKING_MODE &&
      modes?.availableModes.some(({ id }) => id === ASKING_MODE)
    ) {
      await this.agent.request("session/set_mode", { sessionId, modeId: ASKING_MODE });
    }
  }

  private async chooseModel({ sessionId }: Session): Promise<void> {
    const { model } = this.settings;
    if (!model) return;

    const option = this.optionFor("model");
    if (option) return this.setOption(sessionId, option, model);

    // Gemini CLI has this draft method in place of the option.
    await this.agent.request("session/set_model", { sessionId, modelId: model }).catch((error: unknown) => {
      const lacksIt = error instanceof RequestError && error.code === METHOD_NOT_FOUND;
      throw lacksIt ? new Error(`The agent offers no choice of model, so it cannot use ${model}.`) : error;
    });
  }

  private async chooseEffort({ sessionId }: Session): Promise<void> {
    const { effort } = this.settings;
    const option = this.optionFor("thought_level");
    if (effort && option) await this.setOption(sessionId, option, effort);
  }

  /** An agent may leave out an option's category, and then only its id tells. */
  private optionFor(purpose: string): SessionConfigOption | undefined {
    return this.options.find(({ category, id }) => (category ?? id) === purpose);
  }

  private async setOption(sessionId: string, { id }: SessionConfigOption, value: string): Promise<void> {
    const reply = await this.agent.request("session/set_config_option", { sessionId, configId: id, value });
    this.options = reply.configOptions ?? this.options;
  }

  /** Every agent must take a link, and says whether it takes an image. */
  private attachments(): ContentBlock[] {
    const { images = [], documents = [] } = this.settings.attached ?? {};
    const link = (path: string): ContentBlock => ({
      type: "resource_link",
      name: basename(path),
      uri: pathToFileURL(path).href,
    });
    const shown = images.map(
      ({ path, mediaType }): ContentBlock =>
        this.takesImages
          ? { type: "image", mimeType: mediaType, data: readFileSync(path, "base64") }
          : link(path),
    );
    return [...shown, ...documents.map(link)];
  }

  private async ask({ sessionId }: Session, text: string, emit: Emit): Promise<BridgeEvent> {
    // The SDK may hand over a response before the updates that came just ahead of it.
    await setImmediate();
    if (this.turn.cancelled) return { type: "stop", reason: "cancelled" };
    this.during = "prompt";
    this.sessionId = sessionId;
    this.turn.begun = true;

    const response = await this.agent.request("session/prompt", {
      sessionId,
      prompt: [{ type: "text", text }, ...this.attachments()],
    });
    await setImmediate();
    emit({ type: "usage", usage: tokensOf(response) });
    return { type: "stop", reason: response.stopReason };
  }
}

function valuesOf(option: SessionConfigOption): string[] {
  if (option.type !== "select") return [];
  return option.options.flatMap((each) => ("group" in each ? each.options : each)).map(({ value }) => value);
}

/** The message is often just "Internal error", with the cause in the data. */
function describe(error: unknown): string {
  if (error instanceof RequestError && error.data) return `${error.message} ${JSON.stringify(error.data)}`;
  return error instanceof Error ? error.message : String(error);
}

const count = v.nullish(v.number(), 0);
/** The protocol's draft of token counts, which its stable types leave out. */
const Counted = v.object({
  usage: v.object({ inputTokens: count, outputTokens: count, thoughtTokens: count, totalTokens: count }),
});

function tokensOf(response: unknown): Usage {
  const parsed = v.safeParse(Counted, response);
  if (!parsed.success) return {};

  const { inputTokens, outputTokens, thoughtTokens, totalTokens } = parsed.output.usage;
  const output_tokens = outputTokens + thoughtTokens;
  // Some agents count cached input in the total alone.
  return { input_tokens: Math.max(inputTokens, totalTokens - output_tokens), output_tokens };
}

/** Where a path leads, though its end may not exist yet. A broken link gives nothing. */
function locate(path: string): string | undefined {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
    const parent = locate(dirname(path));
    return parent && join(parent, basename(path));
  } catch {
    return undefined;
  }
}

const GRACE_MS = 1000;
const CANNOT_START = 126;

const emit: Emit = (event) => process.stdout.write(`${JSON.stringify(event)}\n`);
const statusOf = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** Gives the exit status. */
async function bridge([json = "", executable = "", ...args]: string[]): Promise<number> {
  const settings: BridgeSettings = JSON.parse(json);
  const prompt = await text(process.stdin);
  const turn = new AcpTurn({ ...settings, folder: realpathSync(settings.cwd), locate }, emit);

  const agent = spawn(executable, args, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = new Promise<number>((settle) => {
    agent.on("exit", (status, signal) => settle(signal ? statusOf(signal) : (status ?? 0)));
    agent.on("error", (error) => {
      console.error(error.message);
      settle(CANNOT_START);
    });
  });

  const connection = client({ name: "deskmoot" })
    .onNotification("session/update", ({ params }) => turn.hear(params.update))
    .onRequest("session/request_permission", ({ params }) => turn.answer(params))
    .connect(ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout) as ReadableStream));
  const conversation = new Conversation(connection.agent, settings, turn);

  const terminated = new Promise((settle) => process.on("SIGTERM", settle))
    .then(() => conversation.cancel())
    .catch(() => undefined);
  // A child of the agent may hold its stdout open, and a cancelled agent may never answer.
  const abandoned = Promise.race([exited, terminated]).then(() => setTimeout(GRACE_MS, undefined));
  const last = await Promise.race([conversation.hold(prompt, emit), abandoned]);

  // Where the agent just went away, its exit status and stderr say more than a broken connection does.
  const wentAway = last?.type === "failed" && last.code === undefined && connection.signal.aborted;
  if (last && !wentAway && !turn.cancelled) emit(last);

  agent.stdin.end();
  const status = await Promise.race([exited, setTimeout(GRACE_MS, undefined)]);
  if (status === undefined) agent.kill();
  return turn.cancelled ? statusOf("SIGTERM") : (status ?? 0);
}

void bridge(process.argv.slice(2)).then((status) => process.stdout.write("", () => process.exit(status)));
