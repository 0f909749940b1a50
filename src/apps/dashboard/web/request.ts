import type { OutputOf } from "../api/query.ts";

const KEY = "deskmoot-token";

/** Keeps the token of the printed URL for this origin's other tabs, and takes it out of the address bar. */
export function takeToken(): boolean {
  const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!given) return false;

  localStorage.setItem(KEY, given);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

export function token(): string {
  return localStorage.getItem(KEY) ?? "";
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

/** Asks once, for what `useQuery` does not suit. It rejects with a `QueryError`. */
export async function fetchQuery<Query>(name: string, params: Params = {}): Promise<OutputOf<Query>> {
  return JSON.parse(await fetchText(queryUrl(name, params)));
}

/** With a `body`, it posts that JSON. */
export async function fetchText(url: string, signal?: AbortSignal, body?: string): Promise<string> {
  const unreachable = (): never => {
    throw new QueryError(0, "unreachable", "The dashboard's server does not answer.", "deskmoot dashboard");
  };
  const headers = { Authorization: `Bearer ${token()}` };
  const post = body && { method: "POST", body, headers: { ...headers, "Content-Type": "application/json" } };
  const response = await fetch(url, { signal, headers, ...post }).catch(unreachable);
  const text = await response.text().catch(unreachable);
  if (response.ok) return text;

  const isJson = response.headers.get("content-type")?.includes("json");
  const { code = "refused", message = text, hint } = isJson ? JSON.parse(text).error : {};
  throw new QueryError(response.status, code, message, hint);
}
