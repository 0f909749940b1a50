import { setTimeout as sleep } from "node:timers/promises";
import { LinearError, LinearErrorType, RatelimitedLinearError } from "@linear/sdk";
import prettyMilliseconds from "pretty-ms";
import { cut } from "../../base/cut.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Access } from "./access.ts";

const LONGEST_QUOTE = 300;
const MOST_TRIES = 3;
const FIRST_PAUSE_MS = 250;
const LONGEST_WAIT_MS = 10_000;
const REPEAT = "Repeat this command later. That makes no second object.";

const OUTAGES = [LinearErrorType.NetworkError, LinearErrorType.InternalError, LinearErrorType.LockTimeout];
const DENIALS = [LinearErrorType.AuthenticationError, LinearErrorType.Forbidden];

/** A failure that may be over in `wait` milliseconds. */
class Passing extends Refusal {
  constructor(
    code: string,
    message: string,
    readonly wait = 0,
  ) {
    super(code, message, { hint: REPEAT });
  }
}

/** The SDK's error holds the whole request, so it is never kept as a cause. */
export function explain(error: unknown, { key, url }: Access, timedOut: boolean): Refusal {
  const { host } = new URL(url);
  if (!(error instanceof LinearError)) {
    return new Passing("linear-unavailable", `No answer came from ${host}${timedOut ? " in time" : ""}.`);
  }

  if (error instanceof RatelimitedLinearError) {
    const wait = waitAfter(error);
    const end = wait > 0 ? ` It ends in ${prettyMilliseconds(wait, { secondsDecimalDigits: 0 })}.` : "";
    return new Passing("linear-rate-limit", `Linear's rate limit is reached.${end}`, wait);
  }

  const { type = LinearErrorType.Unknown, status = 0, errors } = error;
  const said = cut(errors?.[0]?.message.replaceAll(key, "[key]") ?? `HTTP ${status}`, LONGEST_QUOTE);
  if (status >= 500 || OUTAGES.includes(type)) {
    return new Passing("linear-unavailable", `${host} is failing: ${said}`);
  }
  if (DENIALS.includes(type)) {
    return new Refusal("linear-key", `${host} denied access: ${said}`, {
      hint: "Check that LINEAR_API_KEY is valid, and may read and write the team's issues.",
    });
  }
  return refused(`${host} refused the request: ${said}`);
}

export function refused(message: string): Refusal {
  return new Refusal("linear-refused", message, {
    hint: "Check that the config's project and states belong to its team.",
  });
}

/** `retryAfter` is in seconds, and the resets are in milliseconds since 1970. */
function waitAfter(limit: RatelimitedLinearError): number {
  if (limit.retryAfter !== undefined) return limit.retryAfter * 1000;

  const reset = limit.requestsRemaining === 0 ? limit.requestsResetAt : limit.complexityResetAt;
  return Math.max(0, (reset ?? 0) - Date.now());
}

/** `work` must look before it writes. */
export async function withRetries<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Passing) || tries === MOST_TRIES || error.wait > LONGEST_WAIT_MS) throw error;
      await sleep(Math.max(error.wait, FIRST_PAUSE_MS * tries), undefined, { signal });
    }
  }
}
