import { graphqlErrorsOf, statusOf } from "./failures.ts";
import type { Connection } from "./transport.ts";
import type { MergeResult, Pull, QueueState } from "./types.ts";

const STATE = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewDecision
      isMergeQueueEnabled
      isInMergeQueue
      timelineItems(last: 1, itemTypes: [REMOVED_FROM_MERGE_QUEUE_EVENT]) {
        nodes { ... on RemovedFromMergeQueueEvent { id createdAt reason beforeCommit { oid } } }
      }
    }
  }
}`;

const ENQUEUE = `mutation ($pullRequestId: ID!, $expectedHeadOid: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $pullRequestId, expectedHeadOid: $expectedHeadOid }) {
    mergeQueueEntry { id }
  }
}`;

const DEQUEUE = "mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }";

interface Removal {
  id: string;
  createdAt: string;
  reason: string | null;
  beforeCommit: { oid: string } | null;
}

interface SentState {
  reviewDecision: string | null;
  isMergeQueueEnabled: boolean;
  isInMergeQueue: boolean;
  timelineItems?: { nodes: Removal[] };
}

/** Only GraphQL shows a queue that branch protection asks for. Undefined where the base has none. */
export async function queueState(
  octokit: Connection,
  pull: { owner: string; repo: string; number: number },
): Promise<QueueState | undefined> {
  let sent: SentState;
  try {
    sent = (await octokit.graphql<{ repository: { pullRequest: SentState } }>(STATE, pull)).repository
      .pullRequest;
  } catch (error) {
    // Enterprise Server has had merge queues only since 3.12.
    const lacksQueues = graphqlErrorsOf(error)?.some(({ message }) =>
      /'isMergeQueueEnabled' doesn't exist/.test(message),
    );
    if (lacksQueues || statusOf(error) === 404) return undefined;
    throw error;
  }
  if (!sent.isMergeQueueEnabled) return undefined;

  const last = sent.timelineItems?.nodes[0];
  return {
    isQueued: sent.isInMergeQueue,
    lacksApproval: sent.reviewDecision === "REVIEW_REQUIRED" || sent.reviewDecision === "CHANGES_REQUESTED",
    removal: last && {
      id: last.id,
      at: last.createdAt,
      reason: last.reason ?? "",
      commit: last.beforeCommit?.oid,
    },
  };
}

export async function enqueue(octokit: Connection, pull: Pull, commit: string): Promise<MergeResult> {
  try {
    await octokit.graphql(ENQUEUE, { pullRequestId: pull.nodeId, expectedHeadOid: commit });
    return { outcome: "queued" };
  } catch (error) {
    const refusal = graphqlErrorsOf(error)?.find(({ type }) => type === "UNPROCESSABLE");
    if (!refusal) throw error;

    // An earlier try may have gone through, and only its answer been lost.
    if (/already (in the |en)?queue/i.test(refusal.message)) return { outcome: "queued" };
    return { outcome: "not-mergeable", reason: refusal.message };
  }
}

export async function dequeue(octokit: Connection, pull: Pull): Promise<void> {
  await octokit.graphql(DEQUEUE, { id: pull.nodeId });
}
