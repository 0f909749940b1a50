import { type LinearDocument as Linear, LinearGraphQLClient } from "@linear/sdk";
import { Refusal } from "../../base/refusal.ts";
import type { Access } from "./access.ts";
import { explain, refused } from "./failures.ts";

const MOST_PAGES = 100;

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
    private readonly access: Access,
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
      throw explain(error, this.access, deadline.aborted);
    }
  }
}
