import { once } from "node:events";
import { closeSync, constants, existsSync, openSync, writeSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { randomHex } from "../../base/names.ts";
import { Refusal, systemCode, UsageError } from "../../base/refusal.ts";
import type { Context, ProgressDisplay, ProgressStep } from "../../engine/context.ts";
import { givenText } from "../../engine/given-text.ts";
import {
  CONNECT_MS,
  type DeskReply,
  REQUESTS_FIFO,
  type Request,
} from "../../process/sandbox/desk-requests-wire.ts";
import { ASK_IN_ANSWER } from "./actor.ts";
import type { Command } from "./command.ts";
import type { InputFields, TaskName } from "./fields.ts";
import type { Input } from "./job-rights.ts";

const POLL_MS = 10;

/** The same command, done by a process outside the sandbox. Files are read and output is printed here, inside. */
export function sentOutside<Given extends Command>(requests: string, name: string, command: Given): Given {
  const stream = (input: Input, context: Context): AsyncGenerator<unknown, unknown> => {
    const values = valuesOf(command.input, input);
    return exchange(requests, { name, values, hasTextFiles: Boolean(context.textFiles?.length) }, context);
  };
  if (command.stream) return { ...command, stream };
  return {
    ...command,
    run: async (input: Input, context: Context) => (await stream(input, context).next()).value,
  };
}

/** The input as a program would give it, since the outside checks it anew. */
function valuesOf(fields: InputFields, input: Input): Input {
  const entries = Object.entries(input).map(([key, value]) => {
    const kind = fields[key]?.kind;
    if (kind === "duration" && value !== undefined) return [key, `${value}ms`];
    if (kind !== "task" || typeof value !== "object") return [key, value];

    const { project, id } = value as TaskName;
    return [key, `${project}/${id}`];
  });
  return Object.fromEntries(entries);
}

async function* exchange(
  requests: string,
  request: Request,
  context: Context,
): AsyncGenerator<unknown, unknown> {
  const { signal } = context;
  const socket = await reachOutside(requests, signal);
  const send = (value: unknown): boolean => socket.write(`${JSON.stringify(value)}\n`);
  const lines = createInterface({ input: socket, signal });

  try {
    send(request);
    for await (const line of lines) {
      const reply: DeskReply = JSON.parse(line);
      switch (reply.kind) {
        case "note":
        case "warn":
          context[reply.kind](reply.text);
          break;
        case "update":
          context.progress.update(reply.key, reply.value as ProgressStep);
          break;
        case "finish":
          context.progress.finish(reply.key, reply.value as Parameters<ProgressDisplay["finish"]>[1]);
          break;
        case "read":
          send(await Promise.race([givenText(reply.file, reply.maxBytes, context), aborted(signal)]));
          break;
        case "item":
          yield reply.value;
          send(true);
          break;
        case "output":
          return reply.value;
        case "error": {
          const { code, message } = reply;
          const hint = reply.hint ?? undefined;
          throw code === "usage" ? new UsageError(message, { hint }) : new Refusal(code, message, { hint });
        }
      }
    }
    signal.throwIfAborted();
    throw unserved("ended before it answered");
  } finally {
    socket.destroy();
  }
}

async function aborted(signal: AbortSignal): Promise<never> {
  await once(signal, "abort");
  throw signal.reason;
}

async function reachOutside(requests: string, signal: AbortSignal): Promise<Socket> {
  const id = randomHex(16);
  announce(requests, id);

  for (const giveUpAt = Date.now() + CONNECT_MS; Date.now() < giveUpAt; ) {
    await sleep(POLL_MS, undefined, { signal });
    if (!existsSync(join(requests, id))) continue;

    const socket = connectIn(requests, id);
    try {
      await once(socket, "connect");
      return socket;
    } catch (error) {
      // The socket's file appears a moment before it is listened on.
      if (systemCode(error) !== "ECONNREFUSED") throw error;
    }
  }
  throw unserved("did not start");
}

function announce(requests: string, id: string): void {
  try {
    const fifo = openSync(join(requests, REQUESTS_FIFO), constants.O_WRONLY | constants.O_NONBLOCK);
    writeSync(fifo, `${id}\n`);
    closeSync(fifo);
  } catch (error) {
    throw unserved(`cannot be reached (${systemCode(error)})`);
  }
}

/** A socket's path can have about 100 bytes, so it is named from its folder. */
function connectIn(folder: string, name: string): Socket {
  const before = process.cwd();
  process.chdir(folder);
  try {
    return connect({ path: `./${name}` });
  } finally {
    process.chdir(before);
  }
}

function unserved(how: string): Refusal {
  return new Refusal("unserved", `The process that acts for this job outside its sandbox ${how}.`, {
    hint: `Repeat the command. If that fails too: ${ASK_IN_ANSWER}`,
  });
}
