import { setTimeout as sleep } from "node:timers/promises";
import {
  type LinearDocument as Linear,
  LinearError,
  LinearErrorType,
  LinearGraphQLClient,
  RatelimitedLinearError,
} from "@linear/sdk";
import prettyMilliseconds from "pretty-ms";
import { Refusal } from "../../base/refusal.ts";
import { cut } from "../../base/wording.ts";
import type { LinearAccess } from "./config.ts";

const MOST_PAGES = 100;

const LONGEST_QUOTE = 300;
const MOST_TRIES = 3;
const FIRST_PAUSE_MS = 250;
const LONGEST_WAIT_MS = 10_000;
const REPEAT = "Repeat this command later. That makes no second object.";

const OUTAGES = [LinearErrorType.NetworkError, LinearErrorType.InternalError, LinearErrorType.LockTimeout];
const DENIALS = [LinearErrorType.AuthenticationError, LinearErrorType.Forbidden];

export type RemoteIssue = Pick<Linear.Issue, "id" | "description" | "trashed"> & {
  team: Pick<Linear.Team, "id">;
  project?: Pick<Linear.Project, "id"> | null;
};

type RemoteComment = Pick<Linear.Comment, "id" | "body"> & { issue?: Pick<Linear.Issue, "id"> | null };

interface Page<Node> {
  nodes: Node[];
  pageInfo: Pick<Linear.PageInfo, "hasNextPage" | "endCursor">;
}

// The SDK's ready-made calls fetch every field of an object, and would add megabytes to our bundle.
const listing = (field: string, filter: string, fields: string): string =>
  `query ${field}($filter: ${filter}, $after: String) {
    ${field}(filter: $filter, after: $after, first: 50, includeArchived: true) {
      nodes { ${fields} } pageInfo { hasNextPage endCursor }
    }
  }`;

const DOCUMENTS = {
  issues: listing("issues", "IssueFilter", "id description trashed team { id } project { id }"),
  comments: listing("comments", "CommentFilter", "id body issue { id }"),
  issueCreate: "mutation issueCreate($input: IssueCreateInput!) { issueCreate(input: $input) { success } }",
  issueUpdate: `mutation issueUpdate($id: String!, $input: IssueUpdateInput!) {
    issueUpdate(id: $id, input: $input) { success }
  }`,
  commentCreate: `mutation commentCreate($input: CommentCreateInput!) {
    commentCreate(input: $input) { success }
  }`,
};

type Call = keyof typeof DOCUMENTS;
type Variables = Record<string, unknown>;

/** The five calls that the mirror makes. None is repeated here, since a write may have arrived. */
export class LinearApi {
  constructor(
    private readonly access: LinearAccess,
    private readonly timeout: number,
    private readonly signal: AbortSignal,
  ) {}

  issues(filter: Linear.IssueFilter): Promise<RemoteIssue[]> {
    return this.list("issues", filter);
  }

  comments(filter: Linear.CommentFilter): Promise<RemoteComment[]> {
    return this.list("comments", filter);
  }

  createIssue(input: Linear.IssueCreateInput): Promise<void> {
    return this.change("issueCreate", { input });
  }

  updateIssue(id: string, input: Linear.IssueUpdateInput): Promise<void> {
    return this.change("issueUpdate", { id, input });
  }

  createComment(input: Linear.CommentCreateInput): Promise<void> {
    return this.change("commentCreate", { input });
  }

  private async list<Node>(call: Call, filter: object): Promise<Node[]> {
    const found: Node[] = [];
    let after: Linear.PageInfo["endCursor"];

    for (let page = 0; page < MOST_PAGES; page++) {
      const { nodes, pageInfo } = await this.send<Page<Node>>(call, { filter, after });
      found.push(...nodes);
      if (!pageInfo.hasNextPage) return found;
      after = pageInfo.endCursor;
    }
    throw new Refusal("linear-search", `The search for the marker did not end in ${MOST_PAGES} pages.`, {
      hint: `Remove the copies of the marker from Linear's ${call}.`,
    });
  }

  private async change(call: Call, variables: Variables): Promise<void> {
    const { success } = await this.send<{ success: boolean }>(call, variables);
    if (!success) throw refused(`Linear answered that ${call} did not succeed.`);
  }

  private async send<Answer>(call: Call, variables: Variables): Promise<Answer> {
    const deadline = AbortSignal.timeout(this.timeout);
    const client = new LinearGraphQLClient(this.access.url, {
      headers: { Authorization: this.access.key },
      // A redirect would take the Desk's text to a place that nobody configured.
      redirect: "manual",
      signal: AbortSignal.any([this.signal, deadline]),
    });

    try {
      const { data } = await client.rawRequest<Record<Call, Answer>, Variables>(DOCUMENTS[call], variables);
      return (data as Record<Call, Answer>)[call];
    } catch (error) {
      this.signal.throwIfAborted();
      throw asRefusal(error, this.access, deadline.aborted);
    }
  }
}

/** A failure that may be over in `wait` milliseconds. */
class TransientFailure extends Refusal {
  constructor(
    code: string,
    message: string,
    readonly wait = 0,
  ) {
    super(code, message, { hint: REPEAT });
  }
}

/** The SDK's error holds the whole request, so it is never kept as a cause. */
function asRefusal(error: unknown, { key, url }: LinearAccess, timedOut: boolean): Refusal {
  const { host } = new URL(url);
  if (!(error instanceof LinearError)) {
    return new TransientFailure(
      "linear-unavailable",
      `No answer came from ${host}${timedOut ? " in time" : ""}.`,
    );
  }

  if (error instanceof RatelimitedLinearError) {
    const wait = waitAfter(error);
    const end = wait > 0 ? ` It ends in ${prettyMilliseconds(wait, { secondsDecimalDigits: 0 })}.` : "";
    return new TransientFailure("linear-rate-limit", `Linear's rate limit is reached.${end}`, wait);
  }

  const { type = LinearErrorType.Unknown, status = 0, errors } = error;
  const said = cut(errors?.[0]?.message.replaceAll(key, "[key]") ?? `HTTP ${status}`, LONGEST_QUOTE);
  if (status >= 500 || OUTAGES.includes(type)) {
    return new TransientFailure("linear-unavailable", `${host} is failing: ${said}`);
  }
  if (DENIALS.includes(type)) {
    return new Refusal("linear-key", `${host} denied access: ${said}`, {
      hint: "Check that LINEAR_API_KEY is valid, and may read and write the team's issues.",
    });
  }
  return refused(`${host} refused the request: ${said}`);
}

function refused(message: string): Refusal {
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
      if (!(error instanceof TransientFailure) || tries === MOST_TRIES || error.wait > LONGEST_WAIT_MS)
        throw error;
      await sleep(Math.max(error.wait, FIRST_PAUSE_MS * tries), undefined, { signal });
    }
  }
}
