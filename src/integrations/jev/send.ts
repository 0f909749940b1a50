import {
  APIConnectionError,
  APIError,
  APITimeoutError,
  choice,
  type EntryType,
  RateLimitError,
  TypeSafeClient,
} from "@typesafe-ai/sdk";
import { fetchWhole, isPlainKey, plainSecureUrl } from "../../base/http.ts";
import type { Inquiry, Judgment, Question, Unavailable } from "./question.ts";
import { answersIn } from "./question.ts";

const TIMEOUT_MS = 5000;

/** One request and no retry: every caller has a safe answer of its own, and should not wait for advice. */
export async function send<Name extends string>(
  { state, questions }: Inquiry<Name>,
  key: string,
  env: NodeJS.ProcessEnv,
): Promise<Judgment<Name>> {
  const baseURL = env.TYPESAFE_BASE_URL?.trim() || "https://api.typesafe.ai";
  if (!plainSecureUrl(baseURL))
    return unavailable("TYPESAFE_BASE_URL must be an https address, or an http one on this machine.");
  if (!isPlainKey(key)) return unavailable("The TypeSafe key holds a space or another stray character.");

  try {
    // All is set here, or the SDK would read this process's variables, and its debug log shows the key's end.
    const client = new TypeSafeClient({
      apiKey: key,
      baseURL,
      defaultModel: env.TYPESAFE_DEFAULT_MODEL?.trim() || "jev-latest",
      logLevel: "off",
      timeout: TIMEOUT_MS,
      retry: { maxRetries: 0 },
      // A redirect would take the work's text to a place that nobody configured.
      fetch: (url, init) => fetchWhole(url, { ...init, redirect: "manual" }),
    });
    const asked = Object.entries<Question>(questions).map(([name, { instructions, criteria }]) => [
      name,
      choice(instructions, criteria),
    ]);
    const reply = await client.systemOne({ state: state as EntryType, questions: Object.fromEntries(asked) });

    const answers = answersIn(reply, questions);
    if (!answers) return unavailable("Jev's reply does not answer the questions.");
    return { available: true, model: modelName(reply.model, key), answers };
  } catch (error) {
    return unavailable(causeOf(error));
  }
}

/** The only text of the server's that is passed on. */
function modelName(model: unknown, key: string): string | undefined {
  return typeof model === "string" && /^[\w.:/-]{1,80}$/.test(model) && !model.includes(key)
    ? model
    : undefined;
}

/** In our own words: the SDK's messages quote the server, which may quote the key. */
function causeOf(error: unknown): string {
  if (error instanceof APITimeoutError) return `Jev did not answer within ${TIMEOUT_MS / 1000} seconds.`;
  if (error instanceof APIConnectionError) return "The connection to Jev failed.";
  if (!(error instanceof APIError)) return "The request to Jev could not be made.";

  if (error instanceof RateLimitError) {
    const wait = error.retryAfterMs ? ` Try again in ${Math.ceil(error.retryAfterMs / 1000)} s.` : "";
    return `Jev's rate limit is reached (HTTP 429).${wait}`;
  }
  if (JSON.stringify(error.body ?? "").includes("max_tokens_exceeded"))
    return `The text is longer than Jev can read (HTTP ${error.status}).`;
  if (error.status === 401 || error.status === 403) return `Jev refused the key (HTTP ${error.status}).`;
  return `Jev ${error.status >= 500 ? "failed" : "refused the request"} (HTTP ${error.status}).`;
}

function unavailable(reason: string): Unavailable {
  return { available: false, reason };
}
