import { Refusal } from "../../../base/refusal.ts";
import { cut } from "../../../base/wording.ts";
import type { GitHubPlace } from "./locate.ts";

const LONGEST_QUOTE = 500;

interface FailedRequest extends Error {
  status: number;
  request: { method: string; url: string };
  response?: { headers: Record<string, string | undefined> };
}

function isFailedRequest(error: unknown): error is FailedRequest {
  return error instanceof Error && error.name === "HttpError";
}

export function httpStatusOf(error: unknown): number | undefined {
  return isFailedRequest(error) ? error.status : undefined;
}

/** GraphQL reports its errors in an answer with status 200. */
export function graphqlErrorsOf(error: unknown): { type?: string; message: string }[] | undefined {
  const isGraphql = error instanceof Error && error.name === "GraphqlResponseError" && "errors" in error;
  return isGraphql ? (error.errors as { type?: string; message: string }[]) : undefined;
}

export function isForbidden(error: unknown): boolean {
  return httpStatusOf(error) === 403 && !/rate limit/i.test((error as Error).message);
}

/** Undefined where the server, the plan or the token lacks the feature. */
export async function unlessWithheld<Answer>(request: Promise<Answer>): Promise<Answer | undefined> {
  try {
    return await request;
  } catch (error) {
    if (httpStatusOf(error) === 404 || isForbidden(error)) return undefined;
    throw error;
  }
}

export function asRefusal(error: unknown, { api, host, owner, repo }: GitHubPlace, token: string): unknown {
  const [first] = graphqlErrorsOf(error) ?? [];
  // The throttling plugin throws the latter, but does not know an Enterprise Server's address for GraphQL.
  if (first?.type === "RATE_LIMITED" || (error as Error).message === "GraphQL Rate Limit Exceeded") {
    return new Refusal("github-rate-limit", "GitHub's rate limit for GraphQL is used up.", {
      hint: "Try again later.",
    });
  }
  if (first) {
    const said = cut(first.message.replaceAll(token, "[token]"), LONGEST_QUOTE);
    return new Refusal("github-refused", `GitHub refused a request about the merge queue: ${said}`, {
      hint: `Check that the token has write access to contents and pull requests on ${owner}/${repo}.`,
    });
  }
  if (!isFailedRequest(error)) return error;

  const { status, request, response } = error;
  const said = cut(error.message.replaceAll(token, "[token]"), LONGEST_QUOTE);
  const what = `${request.method} ${new URL(request.url).pathname}`;

  if (!response || status >= 500) {
    const cause = response ? `answered ${what} with ${status}` : `cannot be reached: ${said}`;
    return new Refusal("github-unavailable", `GitHub at ${api} ${cause}.`, { hint: "Try again later." });
  }
  if (status === 429 || (status === 403 && /rate limit/i.test(said))) {
    return new Refusal("github-rate-limit", `GitHub limits ${what}: ${said}`, {
      hint: "Try again later.",
    });
  }
  if (status === 401) {
    return new Refusal("github-token", `${host} does not accept the token: ${said}`, {
      hint: `Renew it, or run: gh auth login --hostname ${host}`,
    });
  }
  if (status === 403) {
    const needed =
      response.headers["x-accepted-github-permissions"] ?? "write access to contents and pull requests";
    const hint = what.endsWith("/check-runs")
      ? `A fine-grained token cannot be given access to checks. Use a classic one, or run: gh auth login --hostname ${host}`
      : `Give it ${needed} on ${owner}/${repo}.`;
    return new Refusal("github-forbidden", `The token may not ${what}: ${said}`, { hint });
  }
  if (status === 404 || status === 410) {
    return new Refusal("github-not-found", `GitHub has nothing at ${what}.`, {
      hint: `Check the number, and that the token can see ${owner}/${repo}.`,
    });
  }
  return new Refusal("github-refused", `GitHub refused ${what} with ${status}: ${said}`, {
    hint: `Put that right at https://${host}/${owner}/${repo}, then repeat the command.`,
  });
}
