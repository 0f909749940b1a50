import type { Pulls } from "./pulls.ts";
import { found, numbered, type State } from "./state.ts";

export interface Operation {
  query: string;
  variables: Record<string, string | number>;
}

/** The merge queue's part of the GraphQL API. Errors come with status 200. */
export function answerGraphql(state: State, pulls: Pulls, { query, variables }: Operation): unknown {
  if (state.oldServer) {
    const message = "Field 'isMergeQueueEnabled' doesn't exist on type 'PullRequest'";
    return { errors: [{ message, extensions: { code: "undefinedField" } }] };
  }
  const byNode = (node: unknown) => pulls.follow(found(state.pulls.find(({ id }) => node === `node-${id}`)));

  if (query.includes("dequeuePullRequest")) {
    pulls.removeFromQueue(byNode(variables.id), "manual");
    return { data: { dequeuePullRequest: { clientMutationId: null } } };
  }
  if (query.includes("enqueuePullRequest")) {
    const refusal = pulls.enqueue(byNode(variables.pullRequestId), String(variables.expectedHeadOid));
    if (refusal)
      return { data: { enqueuePullRequest: null }, errors: [{ type: "UNPROCESSABLE", message: refusal }] };
    return { data: { enqueuePullRequest: { mergeQueueEntry: { id: "entry" } } } };
  }

  const pull = pulls.follow(numbered(state.pulls, variables.number));
  const pullRequest = {
    reviewDecision: pulls.brokenRule(pull)?.includes("review") ? "REVIEW_REQUIRED" : null,
    isMergeQueueEnabled: state.mergeQueue,
    isInMergeQueue: pull.queued ?? false,
    timelineItems: { nodes: pull.removal ? [pull.removal] : [] },
  };
  return { data: { repository: { pullRequest } } };
}
