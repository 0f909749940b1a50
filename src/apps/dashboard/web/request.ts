import type { OutputOf } from "../api/query.ts";
import type { Access, Greeting } from "../server/app.ts";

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

function token(): string {
  return localStorage.getItem(READ_KEY) ?? "";
}

export function hasActToken(): boolean {
  return localStorage.getItem(ACT_KEY) !== null;
}

let greeted: { token: string; pass: Promise<string> } | undefined;

/** What this page sends in place of its token, once the server has shown that it is the dashboard. */
export function pass(): Promise<string> {
  if (greeted?.token !== token()) {
    greeted = { token: token(), pass: greet(token()) };
    greeted.pass.catch(forgetPass);
  }
  return greeted.pass;
}

/** For when another server may have taken the last one's place. */
export function forgetPass(): void {
  greeted = undefined;
}

async function greet(token: string): Promise<string> {
  const challenge = crypto.randomUUID();
  const { server, proof }: Partial<Greeting> = await send(`/api/greeting?challenge=${challenge}`, "")
    .then(JSON.parse)
    .catch((error) => (error.code === "unreachable" ? Promise.reject(error) : {}));

  if (token && server && proof === (await sign(token, `proof ${challenge}`)))
    return sign(token, `pass ${server}`);
  throw new QueryError(401, "no-token", "This browser does not have the dashboard's token.");
}

async function sign(token: string, text: string): Promise<string> {
  const encoder = new TextEncoder();
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(token), algorithm, false, ["sign"]);
  const signature = new Uint8Array(await crypto.subtle.sign("HMAC", key, encoder.encode(text)));
  return Array.from(signature, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function sendWithPass(url: string, init?: RequestInit): Promise<string> {
  const sent = await pass();
  try {
    return await send(url, sent, init);
  } catch (error) {
    const { code } = error as QueryError;
    if (code === "no-token" || (code === "unreachable" && !init?.signal?.aborted)) forgetPass();
    if (code !== "no-token") throw error;
    // The server was restarted between two requests.
    return send(url, await pass(), init);
  }
}

export async function fetchAccess(bearer?: string): Promise<Access> {
  return JSON.parse(await (bearer ? send("/api/access", bearer) : sendWithPass("/api/access")));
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
  forgetPass();
  // Whoever else answers on the port must not get to serve the page.
  while (!(await pass().catch(() => undefined)))
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));

  // A script that fails under a server that is there would otherwise have the page reload for ever.
  const wasAway = Date.now() - failedAt >= RETRY_MS;
  if (!wasAway && failedAt - Number(sessionStorage.getItem(RELOADED_KEY)) < RELOAD_PAUSE_MS) return;
  sessionStorage.setItem(RELOADED_KEY, String(Date.now()));
  location.reload();
}

export function fetchText(url: string, signal?: AbortSignal): Promise<string> {
  return sendWithPass(url, { signal });
}

export function postAction(body: string): Promise<string> {
  const [actToken, init] = [localStorage.getItem(ACT_KEY), { method: "POST", body }];
  return actToken ? send("/api/actions", actToken, init) : sendWithPass("/api/actions", init);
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
