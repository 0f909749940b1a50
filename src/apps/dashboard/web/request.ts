import type { OutputOf } from "../api/query.ts";
import type { Access } from "../server/app.ts";

const READ_KEY = "deskmoot-token";
const ACT_KEY = "deskmoot-act-token";

/**
 * Keeps the token of a printed URL for this origin's other tabs, and takes it out of the address bar. The server
 * is asked first, so that neither an old URL nor the link for looking replaces a better token.
 */
export async function takeToken(): Promise<boolean> {
  const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!given) return false;
  history.replaceState(history.state, "", location.pathname + location.search);

  const access = await untilAnswered(() => fetchAccess(given)).catch(() => undefined);
  if (!access) return false;

  // The two are only ever replaced together.
  if (access.token !== token()) localStorage.removeItem(ACT_KEY);
  if (access.isActToken) localStorage.setItem(ACT_KEY, given);
  localStorage.setItem(READ_KEY, access.token);
  return true;
}

export function token(): string {
  return localStorage.getItem(READ_KEY) ?? "";
}

export function hasActToken(): boolean {
  return localStorage.getItem(ACT_KEY) !== null;
}

export async function fetchAccess(bearer = token()): Promise<Access> {
  return JSON.parse(await send("/api/access", bearer));
}

export type Params = Record<string, string | number | boolean | null | undefined>;

/** The server's refusal, or the code `unreachable` with status 0. */
export class QueryError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

export function queryUrl(name: string, params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value || value === 0);
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return `/api/${name}${search && `?${search}`}`;
}

/** One answer, for what `useQuery` does not suit. It waits out a restart, and rejects with a `QueryError`. */
export async function fetchQuery<Query>(name: string, params: Params = {}): Promise<OutputOf<Query>> {
  return JSON.parse(await untilAnswered(() => fetchText(queryUrl(name, params))));
}

export const RETRY_MS = 1000;

async function untilAnswered<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if ((error as QueryError).code !== "unreachable") throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

const RELOADED_KEY = "deskmoot-reloaded";
const RELOAD_PAUSE_MS = 10_000;

/** A browser never tries a failed `import()` again, so the page is loaded anew once the server answers. */
export function loadScript<Module>(load: () => Promise<Module>): Promise<Module> {
  const loading = load();
  loading.catch(() => reloadOnceBack());
  return loading;
}

async function reloadOnceBack(): Promise<void> {
  const failedAt = Date.now();
  await untilAnswered(fetchAccess).catch(() => {});

  // A script that fails under a server that is there would otherwise have the page reload for ever.
  const wasAway = Date.now() - failedAt >= RETRY_MS;
  if (!wasAway && failedAt - Number(sessionStorage.getItem(RELOADED_KEY)) < RELOAD_PAUSE_MS) return;
  sessionStorage.setItem(RELOADED_KEY, String(Date.now()));
  location.reload();
}

export function fetchText(url: string, signal?: AbortSignal): Promise<string> {
  return send(url, token(), { signal });
}

export function postAction(body: string): Promise<string> {
  return send("/api/actions", localStorage.getItem(ACT_KEY) ?? token(), { method: "POST", body });
}

async function send(url: string, bearer: string, init?: RequestInit): Promise<string> {
  const unreachable = (): never => {
    throw new QueryError(0, "unreachable", "The dashboard's server does not answer.", "deskmoot dashboard");
  };
  const headers = { Authorization: `Bearer ${bearer}` };
  const response = await fetch(url, { ...init, headers }).catch(unreachable);
  const text = await response.text().catch(unreachable);
  if (response.ok) return text;

  const isJson = response.headers.get("content-type")?.includes("json");
  const { code = "refused", message = text, hint } = isJson ? JSON.parse(text).error : {};
  throw new QueryError(response.status, code, message, hint ?? undefined);
}
