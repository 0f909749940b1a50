// A program of its own: `acp-bridge.js <settings as JSON> <agent> [arguments]`, with the prompt on stdin.
// An attempt reads and writes files so that it outlives its runner, but an ACP agent needs a live peer.
import { spawn } from "node:child_process";
import { realpathSync } from "node:fs";
import { constants } from "node:os";
import { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { type BridgeSettings, Conversation } from "./conversation.ts";
import type { Emit } from "./events.ts";
import { locate } from "./locate.ts";
import { AcpTurn } from "./turn.ts";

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
