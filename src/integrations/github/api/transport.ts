import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import pLimit from "p-limit";
import QuickLRU from "quick-lru";
import { fetchWhole } from "../../../base/http.ts";
import { Refusal } from "../../../base/refusal.ts";

const API_VERSION = "2022-11-28";
const REQUEST_DEADLINE_MS = 60_000;
const MOST_WAITS = 3;

/** GitHub asks for one second between writes. The plugin would keep three between most of ours. */
const PACE = { triggersNotification: () => false };

/** Only an outage is worth another try. Rate limits have their own waits. */
const CLIENT_ERRORS = Array.from({ length: 100 }, (_, index) => 400 + index);

const MOST_KEPT = 2000;

const Client = Octokit.plugin(paginateRest, throttling, retry);

export type GitHubConnection = InstanceType<typeof Client>;

export function connect(
  api: string,
  token: string,
  signal: AbortSignal | undefined,
  note: ((text: string) => void) | undefined,
): GitHubConnection {
  // The plugin's own wait cannot be interrupted and may last an hour, so we wait here and it retries at once.
  async function wait(seconds: number, earlierWaits: number): Promise<boolean> {
    if (earlierWaits >= MOST_WAITS) return false;
    note?.(`GitHub's rate limit is reached. Waiting ${seconds} s.`);
    return sleep(seconds * 1000, true, { signal }).catch(() => false);
  }

  const octokit = new Client({
    auth: token,
    baseUrl: api,
    userAgent: "deskmoot",
    request: { fetch: conditionally(inTurn(fetchUntil(signal))) },
    retry: { doNotRetry: CLIENT_ERRORS },
    throttle: {
      ...PACE,
      retryAfterBaseValue: 0,
      onRateLimit: (seconds, _options, _octokit, waits) => wait(Math.max(seconds, 1), waits),
      onSecondaryRateLimit: (seconds, _options, _octokit, waits) => wait(seconds * 2 ** waits, waits),
    },
  });

  octokit.hook.before("request", (options) => {
    options.headers["x-github-api-version"] = API_VERSION;
    requireOrigin(api, octokit.request.endpoint.parse(options).url);
  });
  return octokit;
}

/** The next page's address comes from the server. On a redirect, `fetch` drops the token by itself. */
function requireOrigin(api: string, url: string): void {
  const { origin } = new URL(url);
  if (origin === new URL(api).origin) return;
  throw new Refusal("github-host", `${api} points to ${origin}, which the token is not for.`, {
    hint: "Set github.api_url in project.yaml to the server's own address.",
  });
}

/** Requests side by side are what GitHub's secondary limits punish. */
function inTurn(send: typeof fetch): typeof fetch {
  const oneAtATime = pLimit(1);
  return (url, init) => oneAtATime(send, url, init);
}

function fetchUntil(signal: AbortSignal | undefined): typeof fetch {
  return async (url, init) => {
    // Node.js 20 collects an `AbortSignal.timeout` that only an `AbortSignal.any` holds, and it never fires.
    const late = new AbortController();
    const deadline = setTimeout(() => late.abort(new Error("no answer in time")), REQUEST_DEADLINE_MS);
    try {
      return await fetchWhole(url, {
        ...init,
        signal: signal ? AbortSignal.any([signal, late.signal]) : late.signal,
      });
    } finally {
      clearTimeout(deadline);
    }
  };
}

interface Kept {
  etag: string;
  headers: Headers;
  body: string;
}

/** Repeats a GET with its last ETag and answers a 304 from memory, page by page. */
function conditionally(send: typeof fetch): typeof fetch {
  const answers = new QuickLRU<string, Kept>({ maxSize: MOST_KEPT });

  function keep(url: string, answer: Kept): Response {
    answers.set(url, answer);

    const response = new Response(answer.body, { headers: answer.headers });
    return Object.defineProperty(response, "url", { value: url });
  }

  return async (input, init) => {
    if (init?.method !== "GET") return send(input, init);

    const url = String(input);
    const headers = new Headers(init.headers);
    const known = answers.get(url);
    if (known && !mayHaveGrown(url, known)) headers.set("if-none-match", known.etag);

    const response = await send(url, { ...init, headers });
    if (known && response.status === 304) return keep(url, known);

    const etag = response.headers.get("etag");
    if (response.status !== 200 || !etag) return response;
    return keep(url, { etag, headers: response.headers, body: await response.text() });
  };
}

/** A full last page keeps its ETag when a new page starts after it, and a 304 need not say so. */
function mayHaveGrown(url: string, { headers, body }: Kept): boolean {
  const size = Number(new URL(url).searchParams.get("per_page"));
  if (!size || !body.startsWith("[") || headers.get("link")?.includes('rel="next"')) return false;
  return JSON.parse(body).length >= size;
}
