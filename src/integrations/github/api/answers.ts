import type { components } from "@octokit/openapi-types";
import type {
  Comment,
  CommitCheck,
  Issue,
  Permission,
  Pull,
  PullSummary,
  Review,
  ReviewComment,
} from "./types.ts";

export type Schemas = components["schemas"];

/** What GitHub shows for a deleted account. */
const NOBODY = "ghost";
const PASSING = ["success", "neutral", "skipped"];
const FAILING = ["failure", "timed_out"];

/** Stands for the workflow runs that are hidden from a token. */
export const UNREADABLE: CommitCheck = {
  name: "GitHub Actions",
  state: "halted",
  summary: "the token may not read its workflow runs",
  url: undefined,
};

/** What issues and pull requests have in common. */
function topic(sent: Schemas["issue" | "pull-request-simple" | "pull-request"]) {
  const { number, html_url: url, title, body, user } = sent;
  return { number, url, title, body: body ?? "", author: user?.login ?? NOBODY };
}

export function pullSummary(sent: Schemas["pull-request-simple"] | Schemas["pull-request"]): PullSummary {
  const merged = sent.merged_at !== null;
  return {
    ...topic(sent),
    state: merged ? "merged" : sent.state === "open" ? "open" : "closed",
    draft: sent.draft ?? false,
    head: { branch: sent.head.ref, commit: sent.head.sha },
    base: { branch: sent.base.ref, commit: sent.base.sha },
    fork: sent.head.repo?.id !== sent.base.repo.id,
    // Before the merge, this field names a trial merge.
    mergeCommit: (merged && sent.merge_commit_sha) || undefined,
    updatedAt: sent.updated_at,
  };
}

export function pull(sent: Schemas["pull-request"] & { stack?: { base: { ref: string } } | null }): Pull {
  return {
    ...pullSummary(sent),
    mergeable: sent.mergeable,
    mergeState: sent.mergeable_state,
    nodeId: sent.node_id,
    requestedReviewers: sent.requested_reviewers?.map(({ login }) => login) ?? [],
    stackBase: sent.stack?.base.ref,
  };
}

export function status(sent: Schemas["simple-commit-status"]): CommitCheck {
  const state = sent.state === "success" || sent.state === "pending" ? sent.state : "failure";
  return { name: sent.context, state, summary: sent.description ?? "", url: sent.target_url ?? undefined };
}

function stateOf({ status, conclusion }: Schemas["check-run" | "workflow-run"]): CommitCheck["state"] {
  if (status === "action_required") return "halted";
  if (status !== "completed") return "pending";
  if (PASSING.includes(conclusion ?? "")) return "success";
  return FAILING.includes(conclusion ?? "") ? "failure" : "halted";
}

export function checkRun(sent: Schemas["check-run"]): CommitCheck {
  const state = stateOf(sent);
  const said = sent.output.summary ?? sent.output.title ?? "";
  return {
    name: sent.name,
    state,
    summary: state === "halted" ? (sent.conclusion ?? "") : said,
    url: sent.html_url ?? undefined,
    app: sent.app?.id,
    job: sent.app?.slug === "github-actions" ? Number(sent.id) : undefined,
  };
}

export function workflowRun(sent: Schemas["workflow-run"]): CommitCheck {
  return {
    name: sent.name ?? sent.path,
    state: stateOf(sent),
    summary: sent.conclusion ?? "",
    url: sent.html_url,
    workflow: sent.path?.replace(/@.*/, "") ?? "",
    event: sent.event,
  };
}

export function comment(
  sent: Pick<Schemas["issue-comment"], "id" | "user" | "body" | "html_url" | "created_at">,
): Comment {
  return {
    id: Number(sent.id),
    author: sent.user?.login ?? NOBODY,
    body: sent.body ?? "",
    url: sent.html_url,
    createdAt: sent.created_at,
  };
}

export function review(sent: Schemas["pull-request-review"]): Review {
  return {
    ...comment({ ...sent, created_at: sent.submitted_at ?? "" }),
    state: sent.state.toLowerCase() as Review["state"],
    commit: sent.commit_id ?? undefined,
  };
}

export function reviewComment(sent: Schemas["pull-request-review-comment"]): ReviewComment {
  return {
    ...comment(sent),
    review: sent.pull_request_review_id ? Number(sent.pull_request_review_id) : undefined,
    file: sent.path,
    line: sent.line ?? sent.original_line ?? undefined,
    commit: sent.original_commit_id,
  };
}

export function issue(sent: Schemas["issue"]): Issue {
  return {
    ...topic(sent),
    state: sent.state === "open" ? "open" : "closed",
    isPull: sent.pull_request !== undefined,
  };
}

export function permission(sent: string): Permission {
  return sent === "admin" || sent === "write" || sent === "read" ? sent : "none";
}
