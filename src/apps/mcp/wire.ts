import { isJSONRPCResponse, type JSONRPCMessage, type RequestId } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

/** The SDK's stdio transport, which also tells when an answer has gone out and when the client has left. */
export class Wire extends StdioServerTransport {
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
