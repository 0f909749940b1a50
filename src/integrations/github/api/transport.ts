import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import pLimit from "p-limit";
import { fetchWhole } from "../../../base/http/fetch-whole.ts";
import { Refusal } from "../../../base/refusal.ts";
import { conditionally } from "./conditional.ts";

const Client = Octokit.plugin(paginateRest, throttling, retry);

export type Connection = InstanceType<typeof Client>;

const API_VERSION = "2022-11-28";
const REQUEST_DEADLINE_MS = 60_000;
const MOST_WAITS = 3;

/** GitHub asks for one second between writes. The plugin would keep three between most of ours. */
const PACE = { triggersNotification: () => false };

/** Only an outage is worth another try. Rate limits have their own waits. */
const CLIENT_ERRORS = Array.from({ length: 100 }, (_, index) => 400 + index);

export function connect(
  api: string,
  token: string,
  signal: AbortSignal | undefined,
  note: ((text: string) => void) | undefined,
): Connection {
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
