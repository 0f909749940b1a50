import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { jobLog } from "./actions.ts";
import type { Operation } from "./graphql.ts";
import type { Route } from "./routes.ts";
import { found, Rejection, type Schemas, type State } from "./state.ts";

interface Reply {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
  broken?: boolean;
}

/** `lost-answer` does the work and then answers 502, and `broken-answer` hangs up within its answer. */
export type Fault = "primary-limit" | "secondary-limit" | "outage" | "lost-answer" | "broken-answer";

function failure(status: number, message: string, headers?: Reply["headers"]): Reply {
  const body: Schemas["basic-error"] = { message, documentation_url: "https://docs.github.com/rest" };
  return { status, headers, body };
}

function replyTo(fault: Fault): Reply {
  if (fault === "secondary-limit")
    return failure(429, "You have exceeded a secondary rate limit.", { "retry-after": "1" });
  if (fault !== "primary-limit") return failure(502, "Server Error");

  const reset = String(Math.floor(Date.now() / 1000));
  return failure(403, "API rate limit exceeded.", {
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": reset,
  });
}

export async function serve(state: State, routes: Route[], graphql: (operation: Operation) => unknown) {
  const requests: { method: string; path: string; status: number; authorization?: string }[] = [];
  const faults: { fault: Fault; matching: RegExp }[] = [];

  function answer(request: IncomingMessage, url: URL, sent: string): Reply {
    if (request.headers.authorization?.split(" ")[1] !== state.token)
      throw new Rejection(401, "Bad credentials");

    if (["/graphql", "/api/graphql"].includes(url.pathname))
      return { status: 200, body: graphql(JSON.parse(sent)) };

    const path = found(url.pathname.split(`/repos/${state.owner}/${state.repo}`)[1]).slice(1);
    if (state.hidesActions && path.startsWith("actions/"))
      throw new Rejection(403, "Resource not accessible by integration");

    const job = /^actions\/jobs\/(\d+)\/logs$/.exec(path)?.[1];
    if (job && jobLog(state, job)) return { status: 302, headers: { location: `${urlOf(storage)}/${job}` } };

    const route = found(
      routes.find(({ method, pattern }) => method === request.method && pattern.test(path)),
    );
    const subject = decodeURIComponent(route.pattern.exec(path)?.[1] ?? "");
    const headers: Record<string, string> = {};

    function page<Item>(items: Item[]): Item[] {
      const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), state.largestPage);
      const number = Number(url.searchParams.get("page") ?? 1);
      const next = new URL(url);
      next.searchParams.set("page", String(number + 1));
      if (number * size < items.length) headers.link = `<${next}>; rel="next"`;
      return items.slice((number - 1) * size, number * size);
    }

    const body = route.answer({
      subject,
      query: url.searchParams,
      body: JSON.parse(sent || "{}") as never,
      page,
    });
    if (request.method !== "GET") return { status: request.method === "POST" ? 201 : 200, body };

    const etag = `W/"${createHash("sha1")
      .update(JSON.stringify(body))
      .update(headers.link ?? "")
      .digest("hex")}"`;
    if (request.headers["if-none-match"] === etag) return { status: 304, headers: { etag } };
    return { status: 200, headers: { ...headers, etag }, body };
  }

  function reply(request: IncomingMessage, url: URL, sent: string): Reply {
    const due = faults.findIndex(({ matching }) => matching.test(`${request.method} ${url.pathname}`));
    const fault = due < 0 ? undefined : faults.splice(due, 1)[0]?.fault;
    try {
      if (!fault) return answer(request, url, sent);
      if (fault === "broken-answer") return { ...answer(request, url, sent), broken: true };
      if (fault === "lost-answer") answer(request, url, sent);
      return replyTo(fault);
    } catch (error) {
      if (error instanceof Rejection) return failure(error.status, error.message);
      throw error;
    }
  }

  const server = createServer(async (request, response) => {
    const sent = await text(request).catch(() => undefined);
    if (sent === undefined) return;

    const url = new URL(request.url ?? "/", state.url);
    const { status, headers, body, broken } = reply(request, url, sent);
    const { authorization } = request.headers;
    requests.push({ method: request.method ?? "", path: url.pathname, status, authorization });
    response.writeHead(status, { "content-type": "application/json; charset=utf-8", ...headers });
    if (broken) response.write("{", () => response.socket?.end());
    else response.end(JSON.stringify(body));
  });

  /** Logs are kept on another host. */
  const storage = createServer(({ url = "", headers: { authorization } }, response) => {
    requests.push({ method: "GET", path: `storage${url}`, status: 200, authorization });
    response.writeHead(200, { "content-type": "text/plain" }).end(jobLog(state, url.slice(1)));
  });

  for (const each of [server, storage]) await once(each.listen(0, "127.0.0.1"), "listening");
  state.url = urlOf(server);

  function close(): void {
    for (const each of [server, storage]) each.close().closeAllConnections();
  }
  return { requests, faults, close };
}

function urlOf(server: Server): string {
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
