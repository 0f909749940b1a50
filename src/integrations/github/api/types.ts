/** The `github` section of project.yaml. */
export interface GitHubSettings {
  api_url?: string | undefined;
  /** `owner/repo`, where the remote's URL does not say it. */
  repository?: string | undefined;
}

export interface PullSummary {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  state: "open" | "closed" | "merged";
  draft: boolean;
  head: { branch: string; commit: string };
  base: { branch: string; commit: string };
  /** Its branch lives in another repository, or in one that was deleted. */
  fork: boolean;
  /** Only once it is merged. */
  mergeCommit: string | undefined;
  updatedAt: string;
}

export interface Pull extends PullSummary {
  /** Null while GitHub has not worked it out, even after being asked again, and once it is closed. */
  mergeable: boolean | null;
  /** `clean`, `unstable`, `has_hooks`, `blocked` (by approvals or checks), `behind`, `dirty`, `draft` or `unknown`. */
  mergeState: string;
  nodeId: string;
  requestedReviewers: string[];
  /** Where the stack of pull requests that it is part of goes to. */
  stackBase: string | undefined;
}

/** A commit status, a check run or a workflow run. Neutral and skipped runs count as `success`, as on GitHub. */
export interface CommitCheck {
  name: string;
  /** `expected` has yet to begin. `halted` says nothing of the code, and needs a person or a rerun. */
  state: "success" | "expected" | "pending" | "halted" | "failure";
  summary: string;
  url: string | undefined;
  /** The app that made a check run. */
  app?: number | undefined;
  /** The Actions job behind a check run. */
  job?: number | undefined;
  /** The file of a workflow run, or of the run that a job is part of. */
  workflow?: string | undefined;
  /** What started that run. */
  event?: string | undefined;
}

export type MergeMethod = "merge" | "squash" | "rebase";

export interface BranchRules {
  required: { name: string; app: number | undefined }[];
  methods: MergeMethod[];
  /** `maybe` for a protected branch, whose queue only `GitHub.queue` shows. */
  queue: "yes" | "no" | "maybe";
}

/** A pull request whose base has a merge queue. */
export interface QueueState {
  isQueued: boolean;
  lacksApproval: boolean;
  /** The last one. `commit` is the merge group that the queue's checks ran on. */
  removal?: { id: string; at: string; reason: string; commit: string | undefined } | undefined;
}

export interface Comment {
  id: number;
  author: string;
  body: string;
  url: string;
  createdAt: string;
}

export interface Review extends Comment {
  state: "approved" | "changes_requested" | "commented" | "dismissed";
  commit: string | undefined;
}

export interface ReviewComment extends Comment {
  review: number | undefined;
  file: string;
  line: number | undefined;
  /** The commit that it was written on. */
  commit: string;
}

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  state: "open" | "closed";
  /** GitHub numbers both in one series, and answers for a pull request as an issue too. */
  isPull: boolean;
}

/** GitHub gives `maintain` as `write` and `triage` as `read`. */
export type Permission = "admin" | "write" | "read" | "none";

export interface MergeRequest {
  /** The head that was checked and reviewed. GitHub merges no other. */
  commit: string;
  method: MergeMethod;
  /** The pull request is the lowest of a stack. */
  stacked?: boolean;
  title?: string;
  message?: string;
}

export type MergeResult =
  /** Also when that very head had been merged before. */
  | { outcome: "merged"; commit: string }
  | { outcome: "queued" }
  /** GitHub is still at work on an earlier request. */
  | { outcome: "under-way"; reason: string }
  /** 405: a draft, a conflict, or a rule of the branch such as required approvals. */
  | { outcome: "not-mergeable"; reason: string }
  /** 409: the head is no longer the given commit. */
  | { outcome: "head-moved"; reason: string };

/** One repository on GitHub. Lists are whole and oldest first. Every failure is a `Refusal` coded `github-…`. */
export interface GitHub {
  /** `owner/repo` */
  repository: string;
  /** The open pull request from this branch of the repository itself; with `all`, else the latest one. */
  findPull(branch: string, state?: "open" | "all"): Promise<PullSummary | undefined>;
  /** Gives the branch's open pull request if there is one already. */
  createPull(pull: {
    head: string;
    base: string;
    title: string;
    body: string;
    draft?: boolean;
  }): Promise<Pull>;
  updatePull(number: number, change: { title?: string; body?: string; base?: string }): Promise<Pull>;
  /** Asks again, a few times, while `mergeable` is null, unless `settle` is false. */
  getPull(number: number, options?: { settle?: boolean }): Promise<Pull>;
  listOpenPulls(): Promise<PullSummary[]>;
  /** The latest of each status, check run and workflow run. Empty where nothing reports on the commit. */
  checks(commit: string): Promise<CommitCheck[]>;
  /** The names of the statuses, and of the check runs from outside Actions, that a commit has. */
  outsideChecks(commit: string): Promise<string[]>;
  /** The merged ones among the base's latest closed pull requests, newest first. */
  latelyMerged(base: string): Promise<PullSummary[]>;
  /** The telling end of an Actions job's log, masked. */
  jobLog(job: number): Promise<string>;
  /** `active`, or a way of being disabled, for each workflow's file. Undefined if the token may not read Actions. */
  workflowStates(): Promise<Map<string, string> | undefined>;
  rules(branch: string): Promise<BranchRules>;
  /** Those that the repository's settings allow. */
  mergeMethods(): Promise<MergeMethod[]>;
  queue(number: number): Promise<QueueState | undefined>;
  /** Puts exactly that head into the merge queue. */
  enqueue(pull: Pull, commit: string): Promise<MergeResult>;
  dequeue(pull: Pull): Promise<void>;
  /** Submitted ones only. */
  reviews(number: number): Promise<Review[]>;
  reviewComments(number: number): Promise<ReviewComment[]>;
  /** The conversation of an issue or a pull request. */
  comments(number: number): Promise<Comment[]>;
  postComment(number: number, body: string): Promise<Comment>;
  permission(login: string): Promise<Permission>;
  merge(number: number, request: MergeRequest): Promise<MergeResult>;
  getIssue(number: number): Promise<Issue>;
}
