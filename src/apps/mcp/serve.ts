import {
  type CallToolResult,
  isJSONRPCResponse,
  type JSONRPCMessage,
  ProtocolError,
  ProtocolErrorCode,
  type RequestId,
  Server,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { version } from "../../../package.json";
import { Refusal } from "../../base/refusal.ts";
import { safeText } from "../../base/safe-text.ts";
import { createView } from "../../base/view.ts";
import { describeFailure, failureText } from "../../commands/call/command.ts";
import type { Context } from "../../engine/context.ts";
import { type Call, callTool } from "./call.ts";
import { mcpCallerOf } from "./caller.ts";
import { OFFERS, type ToolOffer } from "./offers.ts";
import { listTools, Pages, READ_MORE, toolName } from "./tools.ts";

/** The SDK's stdio transport, which also tells when an answer has gone out and when the client has left. */
class Wire extends StdioServerTransport {
  readonly #waiting = new Map<RequestId, (isOut: boolean) => void>();
  #end = (): void => {};

  readonly ended = new Promise<void>((resolve) => {
    this.#end = resolve;
  });

  /** False if the request is cancelled first, since the SDK then sends no answer. */
  sent(id: RequestId, cancelled: AbortSignal): Promise<boolean> {
    if (cancelled.aborted) return Promise.resolve(false);
    return new Promise<boolean>((resolve) => {
      this.#waiting.set(id, resolve);
      cancelled.addEventListener("abort", () => resolve(false), { once: true });
    }).finally(() => this.#waiting.delete(id));
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    const id = isJSONRPCResponse(message) ? message.id : undefined;
    const tell = id === undefined ? undefined : this.#waiting.get(id);
    try {
      await super.send(message);
      tell?.("result" in message);
    } finally {
      tell?.(false);
    }
  }

  override async close(): Promise<void> {
    await super.close();
    this.#end();
  }
}

/** Serves until the client leaves or a signal comes, and then lets the calls under way finish their step. */
export async function serve(context: Context, address: string | undefined): Promise<void> {
  const wire = new Wire();
  const pages = new Pages();
  const underWay = new Set<Promise<unknown>>();

  function keep(work: Promise<unknown>): void {
    const kept = work.catch((error) => context.warn(String(error))).finally(() => underWay.delete(kept));
    underWay.add(kept);
  }

  async function answer(offer: ToolOffer | undefined, call: Call): Promise<CallToolResult> {
    const paged = (text: string): string => pages.first(safeText(text, { colour: false }));
    try {
      const text = offer
        ? paged(await callTool(context, await mcpCallerOf(context, address), offer, call))
        : pages.at(call.given.cursor);
      return { content: [{ type: "text", text }] };
    } catch (thrown) {
      const failure = describeFailure(thrown, `See the input schema of ${call.name}.`, context.env);
      return { content: [{ type: "text", text: paged(failureText(failure, createView())) }], isError: true };
    }
  }

  function createServer(): Server {
    const options = { capabilities: { tools: {} }, instructions: instructionsFor(address) };
    const server = new Server({ name: "deskmoot", version }, options);

    server.setRequestHandler("tools/list", async () => ({
      tools: await listTools((await mcpCallerOf(context, address)).rank),
    }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq: { id, signal } }) => {
      const offer = OFFERS.find((each) => toolName(each) === params.name);
      // The protocol counts an unknown tool as a fault of the request, and not as a tool that failed.
      if (!offer && params.name !== READ_MORE.name)
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${params.name}.`);

      const given = params.arguments ?? {};
      const result = answer(offer, { name: params.name, given, signal, keep, sent: wire.sent(id, signal) });
      keep(result);
      return result;
    });
    return server;
  }

  let isFlooded = false;
  const handle = serveStdio(createServer, {
    transport: wire,
    onerror({ message }) {
      if (message.startsWith("ReadBuffer exceeded")) isFlooded = true;
      else context.warn(message);
    },
  });
  context.signal.addEventListener("abort", () => void handle.close());

  await wire.ended;
  while (underWay.size > 0) await Promise.all(underWay);

  if (isFlooded) {
    throw new Refusal("too-large", "A request was over the limit of 10 MB, so the server has ended.", {
      hint: "Start it again. Keep long text in a file, and give that file's path instead.",
    });
  }
}

function instructionsFor(address: string | undefined): string {
  const who = address
    ? `You are the seat ${address} of a Deskmoot Desk. Call open to see your work, and inbox for new mail.`
    : "You have no seat at this Deskmoot Desk, so these tools only read.";
  return `${who} Where a result names a command such as "deskmoot task list", use the tool task_list.`;
}
