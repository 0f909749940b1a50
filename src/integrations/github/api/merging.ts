import { setTimeout as sleep } from "node:timers/promises";
import { graphqlErrorsOf, httpStatusOf, unlessWithheld } from "./errors.ts";
import type { GitHubConnection } from "./transport.ts";
import type { BranchRules, MergeMethod, MergeResult, Pull, QueueState } from "./types.ts";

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

const ROUTE = "/repos/{owner}/{repo}/pulls/{pull_number}/merge-async";
const POLL_MS = 1000;
const MOST_POLLS = 60;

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
  octokit: GitHubConnection,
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
    if (lacksQueues || httpStatusOf(error) === 404) return undefined;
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

export async function enqueuePull(
  octokit: GitHubConnection,
  pull: Pull,
  commit: string,
): Promise<MergeResult> {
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

export async function dequeuePull(octokit: GitHubConnection, pull: Pull): Promise<void> {
  await octokit.graphql(DEQUEUE, { id: pull.nodeId });
}

interface Progress {
  status: "pending" | "merged" | "enqueued" | "failed";
  details: { message: string; uuid?: string; sha?: string };
}

/** A pull request in a stack is merged, or put into the queue, only through this endpoint. */
export async function mergeStacked(
  octokit: GitHubConnection,
  pull: { owner: string; repo: string; pull_number: number },
  fields: Record<string, string | undefined>,
  signal: AbortSignal | undefined,
): Promise<MergeResult> {
  let progress: Progress;
  try {
    progress = (await octokit.request(`PUT ${ROUTE}`, { ...pull, ...fields })).data;
  } catch (error) {
    if (httpStatusOf(error) === 409) return { outcome: "under-way", reason: "A merge is under way." };
    if (httpStatusOf(error) !== 400) throw error;
    return { outcome: "not-mergeable", reason: (error as Error).message };
  }

  const { uuid } = progress.details;
  for (let polls = 0; progress.status === "pending" && polls < MOST_POLLS; polls++) {
    await sleep(POLL_MS, undefined, { signal });
    progress = (await octokit.request(`GET ${ROUTE}/{uuid}`, { ...pull, uuid })).data;
  }

  const { status, details } = progress;
  if (status === "merged" && details.sha) return { outcome: "merged", commit: details.sha };
  if (status === "enqueued") return { outcome: "queued" };
  return { outcome: status === "failed" ? "not-mergeable" : "under-way", reason: details.message };
}

type Repository = { owner: string; repo: string };

const METHODS: MergeMethod[] = ["merge", "squash", "rebase"];

/**
 * Branch protection and rulesets both hold. The branch shows its protection to any reader, which the endpoint
 * for protection does not. Free private repositories and old Enterprise Servers have no rulesets.
 */
export async function branchRules(
  octokit: GitHubConnection,
  here: Repository,
  branch: string,
): Promise<BranchRules> {
  const shown = await unlessWithheld(
    octokit.request("GET /repos/{owner}/{repo}/branches/{branch}", { ...here, branch }),
  );
  const route = "GET /repos/{owner}/{repo}/rules/branches/{branch}";
  const rules = (await unlessWithheld(octokit.paginate(route, { ...here, branch, per_page: 100 }))) ?? [];

  const classic = shown?.data.protection?.required_status_checks;
  const required: BranchRules["required"] = (
    classic?.enforcement_level === "off" ? [] : (classic?.contexts ?? [])
  ).map((name) => ({
    name,
    app: classic?.checks?.find(({ context }) => context === name)?.app_id ?? undefined,
  }));
  let methods = METHODS;

  for (const rule of rules) {
    if (rule.type === "required_status_checks") {
      const checks = rule.parameters?.required_status_checks ?? [];
      required.push(...checks.map(({ context, integration_id }) => ({ name: context, app: integration_id })));
    }
    if (rule.type === "required_linear_history") methods = methods.filter((method) => method !== "merge");
    if (rule.type === "pull_request") {
      methods = methods.filter((method) => rule.parameters?.allowed_merge_methods?.includes(method) ?? true);
    }
  }

  const hasQueueRule = rules.some(({ type }) => type === "merge_queue");
  return {
    required,
    methods,
    queue: hasQueueRule ? "yes" : shown?.data.protected === false ? "no" : "maybe",
  };
}

/** GitHub leaves these settings out for a token that may not see them. */
export async function repositoryMethods(octokit: GitHubConnection, here: Repository): Promise<MergeMethod[]> {
  const settings = (await unlessWithheld(octokit.request("GET /repos/{owner}/{repo}", here)))?.data;
  const allowed = {
    merge: settings?.allow_merge_commit,
    squash: settings?.allow_squash_merge,
    rebase: settings?.allow_rebase_merge,
  };
  return METHODS.filter((method) => allowed[method] !== false);
}
