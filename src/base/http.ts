import { mask } from "./secrets/mask.ts";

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
