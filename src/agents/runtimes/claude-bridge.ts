// A program of its own: `claude-bridge.js <settings as JSON> <claude> [arguments]`, with the prompt on stdin.
// Claude Code takes images, and words in mid-turn, only on a stream that stays open while it works. An attempt
// reads and writes files so that it outlives its runner, so this program holds that stream.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import type { Image, SteeringMessage } from "../adapter.ts";

export interface ClaudeBridgeSettings {
  images: Image[];
  steeringFile?: string;
}

const POLL_MS = 100;
const CANNOT_START = 126;

/** Beyond the length of what Claude Code was sent, and may repeat. */
const LONG_LINE = 1024 * 1024;
const RESULT = '"type":"result"';

/**
 * Whole lines with their newline, but a line over `longest()` in pieces as they come. Not by `readline`, which holds
 * any line whole, and also splits at characters that JSON leaves as they are.
 */
async function* linesOf(
  stream: Readable,
  longest: () => number,
): AsyncGenerator<{ text: string; isWhole: boolean }> {
  let text = "";
  let isWhole = true;
  for await (const chunk of stream.setEncoding("utf8")) {
    const parts = (chunk as string).split("\n");
    for (const [index, part] of parts.entries()) {
      const ends = index < parts.length - 1;
      text += ends ? `${part}\n` : part;
      isWhole &&= text.length <= longest();
      if (!ends && isWhole) continue;

      yield { text, isWhole };
      [text, isWhole] = ["", ends];
    }
  }
  if (text || !isWhole) yield { text: `${text}\n`, isWhole };
}

function eventOn(line: string): { type?: string; isReplay?: boolean; uuid?: string } {
  try {
    return JSON.parse(line) ?? {};
  } catch {
    return {};
  }
}

function imageBlock({ path, mediaType }: Image): object {
  return {
    type: "image",
    source: { type: "base64", media_type: mediaType, data: readFileSync(path, "base64") },
  };
}

/** Gives the exit status. */
async function bridge([json = "", executable = "", ...args]: string[]): Promise<number> {
  const { images, steeringFile }: ClaudeBridgeSettings = JSON.parse(json);
  const prompt = [...images.map(imageBlock), { type: "text", text: readFileSync(0, "utf8") }];

  // Node.js makes these streams of sockets. Unlike a pipe, a socket cannot be opened anew by the agent's commands.
  const claude = spawn(executable, args, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(claude, "exit").then(
    ([status, signal]) => (signal ? 128 + constants.signals[signal as NodeJS.Signals] : status),
    (error: Error) => {
      console.error(error.message);
      return CANNOT_START;
    },
  );
  // Its exit status and stderr say why it stopped reading.
  claude.stdin.on("error", () => {});
  // The signal goes to Claude Code too, whose last lines must still be passed on.
  process.on("SIGTERM", () => claude.stdin.end());

  let longestSent = 0;
  const send = (content: unknown): string => {
    const uuid = randomUUID();
    const message = { role: "user", content };
    const line = JSON.stringify({ type: "user", uuid, message, parent_tool_use_id: null });
    longestSent = Math.max(longestSent, line.length);
    claude.stdin.write(`${line}\n`);
    return uuid;
  };

  /** The id of each steering message that was sent, by the id under which Claude Code repeats it. */
  const sent = new Map<string | undefined, string>();
  const sendSteering = (): void => {
    if (!steeringFile || claude.stdin.writableEnded || !existsSync(steeringFile)) return;
    const messages: SteeringMessage[] = JSON.parse(readFileSync(steeringFile, "utf8"));
    for (const { id, text } of messages) if (![...sent.values()].includes(id)) sent.set(send(text), id);
  };

  send(prompt);
  if (steeringFile) setInterval(sendSteering, POLL_MS);
  else claude.stdin.end();

  const relayed = (async () => {
    let before = "";
    for await (const { text, isWhole } of linesOf(claude.stdout, () => 2 * longestSent + LONG_LINE)) {
      const { type, isReplay, uuid } = isWhole ? eventOn(text) : {};
      // It still answers what it was sent before this. Within a JSON string, quotes are escaped.
      if (isWhole ? type === "result" : (before + text).includes(RESULT)) claude.stdin.end();
      before = text.slice(-RESULT.length);

      const id = sent.get(uuid);
      if (type !== "user" || !isReplay) process.stdout.write(text);
      else if (id) process.stdout.write(`${JSON.stringify({ type: "system", subtype: "steered", id })}\n`);
    }
  })();

  const status = await exited;
  // A child of Claude Code may hold its stdout open.
  await Promise.race([relayed, once(AbortSignal.timeout(1000), "abort")]);
  return status;
}

void bridge(process.argv.slice(2)).then((status) => process.stdout.write("", () => process.exit(status)));
