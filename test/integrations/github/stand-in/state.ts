import type { components } from "@octokit/openapi-types";

export type Schemas = components["schemas"];

export interface Remark {
  id: number;
  author: string;
  body: string;
  at: string;
}

export interface StoredIssue extends Remark {
  number: number;
  title: string;
  state: "open" | "closed";
  comments: Remark[];
}

export interface StoredReview extends Remark {
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED" | "PENDING";
  commit: string;
}

export interface StoredReviewComment extends Remark {
  review: number;
  file: string;
  line: number;
  commit: string;
}

export interface StoredPull extends StoredIssue {
  head: string;
  base: string;
  /** The head as last seen; it follows the branch while the pull request is open. */
  commit: string;
  baseCommit: string;
  draft: boolean;
  fork: boolean;
  mergeCommit?: string;
  queued?: boolean;
  removal?: { id: string; createdAt: string; reason: string; beforeCommit: { oid: string } | null };
  stack?: { base: { ref: string } };
  reviews: StoredReview[];
  reviewComments: StoredReviewComment[];
}

export interface StoredStatus {
  id: number;
  commit: string;
  name: string;
  state: "success" | "pending" | "failure" | "error";
  summary: string;
}

export interface StoredRun extends Omit<StoredStatus, "state"> {
  /** Null while it runs. */
  conclusion: Schemas["check-run"]["conclusion"];
  /** The workflow run, if it is a job of Actions. */
  suite?: number;
  annotations?: { path: string; line?: number; message: string }[];
  log?: string;
}

/** One start of a workflow of Actions. Its id is also that of its check suite. */
export interface StoredWorkflowRun {
  id: number;
  commit: string;
  workflow: number;
  /** Null while it runs. */
  conclusion: string | null;
  status?: string;
  event?: string;
  path?: string;
  attempt?: number;
  startedAt?: string;
}

/** Tests may change any of this at any time. */
export function emptyState() {
  return {
    url: "",
    owner: "acme",
    repo: "shop",
    token: "made-up-github-token",
    /** Whose token it is. */
    login: "token-owner",
    permissions: { "token-owner": "write" } as Record<string, "admin" | "write" | "read" | "none">,
    requiredApprovals: 0,
    /** Names of statuses or check runs that must be green before a merge. */
    requiredChecks: [] as string[],
    /** The same, asked for by a ruleset and not by branch protection. */
    rulesetChecks: [] as string[],
    /** Asked for by branch protection. The token may bypass it, as an administrator's may. */
    mergeQueue: false,
    methods: ["merge", "squash", "rebase"],
    /** Asked for by branch protection, which shows it only to administrators. */
    linearHistory: false,
    /** An Enterprise Server that has neither Actions, rulesets nor merge queues. */
    oldServer: false,
    /** The token lacks the permission to read Actions. */
    hidesActions: false,
    workflowRuns: [] as StoredWorkflowRun[],
    /** So many of the next reads of a pull request give `mergeable: null`. */
    unknownMergeable: 0,
    largestPage: 100,
    issues: [] as StoredIssue[],
    pulls: [] as StoredPull[],
    statuses: [] as StoredStatus[],
    runs: [] as StoredRun[],
    lastId: 1000,
  };
}

export type State = ReturnType<typeof emptyState>;

export function now(): string {
  return new Date().toISOString().replace(/\.\d+/, "");
}

export function remark(state: State, author: string, body: string): Remark {
  return { id: ++state.lastId, author, body, at: now() };
}

export function newIssue(state: State, author: string, title: string, body: string): StoredIssue {
  const number = state.issues.length + state.pulls.length + 1;
  return { ...remark(state, author, body), number, title, state: "open", comments: [] };
}

/** Ends a request with an error. */
export class Rejection extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function found<Item>(item: Item | undefined): Item {
  if (item === undefined) throw new Rejection(404, "Not Found");
  return item;
}

export function numbered<Item extends StoredIssue>(items: Item[], number: unknown): Item {
  return found(items.find((item) => item.number === Number(number)));
}
