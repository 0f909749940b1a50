import type {
  Remark,
  Schemas,
  State,
  StoredIssue,
  StoredPull,
  StoredReview,
  StoredReviewComment,
  StoredRun,
  StoredStatus,
} from "./state.ts";

const LONG_AGO = "2020-01-01T00:00:00Z";

type Words<Text> = Text extends `${infer Word} ${infer Rest}` ? Word | Words<Rest> : Text;

/** One field for each of the names, all with the same value. */
function all<Names extends string, Value>(names: Names, value: Value) {
  return Object.fromEntries(names.split(" ").map((name) => [name, value])) as Record<Words<Names>, Value>;
}

/** An id, and the `…_url` fields that the types demand and nobody follows. */
function resource<Names extends string>(id: number, url: string, names: Names) {
  const links = Object.fromEntries(names.split(" ").map((name) => [`${name}_url`, `${url}/${name}`]));
  return { id, node_id: `node-${id}`, url, ...(links as Record<`${Words<Names>}_url`, string>) };
}

const home = ({ url, owner, repo }: State) => `${url}/${owner}/${repo}`;

export function user(state: State, login: string): Schemas["simple-user"] {
  const links = "avatar html followers following gists starred subscriptions organizations repos events";
  const url = `${state.url}/users/${login}`;
  return {
    ...resource(
      Buffer.from(login).reduce((sum, byte) => sum + byte),
      url,
      `${links} received_events`,
    ),
    ...{
      login,
      gravatar_id: null,
      type: /\[bot\]$|^Copilot$/.test(login) ? "Bot" : "User",
      site_admin: false,
    },
  };
}

export function repository(state: State, owner = state.owner) {
  const [id, url] = [owner === state.owner ? 1 : 2, `${state.url}/repos/${owner}/${state.repo}`];
  return {
    ...resource(id, url, "html archive assignees blobs branches collaborators comments commits compare"),
    ...resource(id, url, "contents contributors deployments downloads events forks git_commits git_refs"),
    ...resource(id, url, "git_tags git issue_comment issue_events issues keys labels languages merges"),
    ...resource(id, url, "milestones notifications pulls releases ssh stargazers statuses subscribers"),
    ...resource(id, url, "subscription tags teams trees clone hooks svn"),
    ...all("license description mirror_url homepage language pushed_at created_at updated_at", null),
    ...all(
      "forks forks_count stargazers_count watchers_count size open_issues_count open_issues watchers",
      0,
    ),
    ...all("private has_projects has_wiki has_pages has_downloads archived disabled", false),
    name: state.repo,
    full_name: `${owner}/${state.repo}`,
    owner: user(state, owner),
    fork: id !== 1,
    default_branch: "main",
    has_issues: true,
  } satisfies Schemas["repository"];
}

function written(state: State, { author, body, at }: Remark) {
  const association: Schemas["author-association"] = state.permissions[author] ? "COLLABORATOR" : "NONE";
  return { user: user(state, author), body, created_at: at, updated_at: at, author_association: association };
}

export function issue(state: State, stored: StoredIssue) {
  const url = `${home(state)}/issues/${stored.number}`;
  return {
    ...resource(stored.id, url, "repository labels comments events"),
    ...written(state, stored),
    ...all("assignee milestone", null),
    html_url: url,
    number: stored.number,
    state: stored.state,
    title: stored.title,
    body: stored.body || null,
    labels: [],
    locked: false,
    comments: stored.comments.length,
    closed_at: stored.state === "closed" ? stored.at : null,
  } satisfies Schemas["issue"];
}

export function listedPull(state: State, stored: StoredPull) {
  const url = `${home(state)}/pull/${stored.number}`;
  const { comments, repository_url, labels_url, events_url, ...common } = issue(state, stored);
  const side = (owner: string, ref: string, sha: string) => {
    return { label: `${owner}:${ref}`, ref, sha, repo: repository(state, owner), user: user(state, owner) };
  };
  return {
    ...common,
    ...resource(stored.id, url, "diff patch issue commits review_comments review_comment statuses"),
    html_url: url,
    draft: stored.draft,
    head: side(stored.fork ? stored.author : state.owner, stored.head, stored.commit),
    base: side(state.owner, stored.base, stored.baseCommit),
    merged_at: stored.mergeCommit ? stored.at : null,
    merge_commit_sha: stored.mergeCommit ?? null,
    auto_merge: null,
    _links: all("comments commits statuses html issue review_comments review_comment self", { href: url }),
  } satisfies Schemas["pull-request-simple"];
}

export function pull(state: State, stored: StoredPull, mergeState: string): Schemas["pull-request"] {
  return {
    ...listedPull(state, stored),
    ...all("commits additions deletions changed_files", 1),
    merged: stored.mergeCommit !== undefined,
    merged_by: stored.mergeCommit ? user(state, state.login) : null,
    mergeable: mergeState === "unknown" ? null : mergeState !== "dirty",
    mergeable_state: mergeState,
    comments: stored.comments.length,
    review_comments: stored.reviewComments.length,
    maintainer_can_modify: false,
    ...(stored.stack && { stack: stored.stack }),
  };
}

export function comment(state: State, stored: Remark): Schemas["issue-comment"] {
  const url = `${home(state)}/comments/${stored.id}`;
  return { ...resource(stored.id, url, "html issue"), ...written(state, stored) };
}

export function review(state: State, stored: StoredReview): Schemas["pull-request-review"] {
  const { url, ...links } = resource(stored.id, `${home(state)}/reviews/${stored.id}`, "html pull_request");
  const { created_at, updated_at, ...text } = written(state, stored);
  return {
    ...links,
    ...text,
    state: stored.state,
    commit_id: stored.commit,
    submitted_at: stored.state === "PENDING" ? undefined : stored.at,
    _links: all("html pull_request", { href: url }),
  };
}

export function reviewComment(
  state: State,
  stored: StoredReviewComment,
): Schemas["pull-request-review-comment"] {
  const url = `${home(state)}/pulls/comments/${stored.id}`;
  return {
    ...resource(stored.id, url, "html pull_request"),
    ...written(state, stored),
    ...all("commit_id original_commit_id", stored.commit),
    ...all("line original_line", stored.line),
    pull_request_review_id: stored.review,
    path: stored.file,
    diff_hunk: `@@ -${stored.line} +${stored.line} @@`,
    _links: all("self html pull_request", { href: url }),
  };
}

export function status(state: State, stored: StoredStatus): Schemas["simple-commit-status"] {
  return {
    ...resource(stored.id, `${home(state)}/statuses/${stored.id}`, "target avatar"),
    ...all("created_at updated_at", LONG_AGO),
    state: stored.state,
    context: stored.name,
    description: stored.summary,
  };
}

export function checkRun(state: State, stored: StoredRun): Schemas["check-run"] {
  const url = `${home(state)}/runs/${stored.id}`;
  return {
    ...resource(stored.id, url, "html details"),
    external_id: null,
    app: stored.suite ? ({ id: 15368, slug: "github-actions" } as Schemas["check-run"]["app"]) : null,
    check_suite: stored.suite ? { id: stored.suite } : null,
    name: stored.name,
    head_sha: stored.commit,
    status: stored.conclusion ? "completed" : "in_progress",
    conclusion: stored.conclusion,
    started_at: LONG_AGO,
    completed_at: stored.conclusion ? LONG_AGO : null,
    output: {
      title: null,
      summary: stored.suite ? null : stored.summary,
      text: null,
      annotations_count: stored.annotations?.length ?? 0,
      annotations_url: url,
    },
    pull_requests: [],
  };
}
