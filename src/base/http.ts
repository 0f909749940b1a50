import { mask } from "./secrets/mask.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * Gives a response only once all of it has come, so that one which breaks off is a failed request. Octokit
 * would take it for an empty answer, and on Node.js 20 a timeout while Jev's SDK reads it crashes the process.
 * What it sends is masked, since all text for GitHub and Jev leaves through here.
 */
export const fetchWhole: typeof fetch = async (url, init) => {
  const response = await fetch(
    url,
    typeof init?.body === "string" ? { ...init, body: mask(init.body) } : init,
  );
  return new Response((await response.text()) || null, response);
};

/** The URL, if a key may be sent to it: https or this machine, with no login, query or fragment. */
export function plainSecureUrl(text: string): URL | undefined {
  const url = URL.parse(text);
  const isPrivate = url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname));
  return url && isPrivate && !url.username && !url.password && !url.search && !url.hash ? url : undefined;
}

/** Any other character would make `fetch` throw an error that quotes the header, and so the key. */
export function isPlainKey(key: string): boolean {
  return /^[!-~]+$/.test(key);
}
