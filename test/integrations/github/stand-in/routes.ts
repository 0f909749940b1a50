import type { paths } from "@octokit/openapi-types";
import { annotations, workflowRun } from "./actions.ts";
import type { Pulls } from "./pulls.ts";
import * as shapes from "./shapes.ts";
import { now, numbered, Rejection, remark, type Schemas, type State, type StoredPull } from "./state.ts";

type Json<Part> = Part extends { content: { "application/json": infer Body } } ? Body : never;
type Answer<Operation> = Operation extends { responses: infer All }
  ? Json<All[keyof All & (200 | 201)]>
  : never;
type Sent<Operation> = Operation extends { requestBody?: infer Body } ? Json<NonNullable<Body>> : never;

export interface Call<Body> {
  /** What stands in the path's one variable part. */
  subject: string;
  query: URLSearchParams;
  body: Body;
  /** Cuts out the page that was asked for, and links to the others. */
  page<Item>(items: Item[]): Item[];
}

export interface Route {
  method: string;
  pattern: RegExp;
  answer(call: Call<never>): unknown;
}

type Below<Path> = Path extends `/repos/{owner}/{repo}/${infer Rest}` ? Rest : never;
type Operations<Path extends Below<keyof paths>> = paths[`/repos/{owner}/{repo}/${Path}`];

/** The path, the request's body and the answer must all be what GitHub's description says. */
function route<Path extends Below<keyof paths>, Method extends keyof Operations<Path> & string>(
  method: Method,
  path: Path,
  answer: (call: Call<Sent<Operations<Path>[Method]>>) => Answer<Operations<Path>[Method]>,
): Route {
  return {
    method: method.toUpperCase(),
    pattern: new RegExp(`^${path.replace(/{\w+}/, "([^/]+)")}$`),
    answer,
  };
}

export function routesOf(state: State, pulls: Pulls): Route[] {
  const pullAt = (number: string) => pulls.follow(numbered(state.pulls, number));
  const issueAt = (number: string) => numbered([...state.issues, ...state.pulls], number);

  function requireNewServer(): void {
    if (state.oldServer) throw new Rejection(404, "Not Found");
  }

  function mergeStateOf(pull: StoredPull): string {
    if (state.unknownMergeable <= 0) return pull.state === "open" ? pulls.mergeState(pull) : "unknown";
    state.unknownMergeable -= 1;
    return "unknown";
  }

  return [
    route("get", "pulls", ({ query, page }) => {
      const [wanted, head] = [query.get("state") ?? "open", query.get("head")];
      const listed = state.pulls
        .filter((pull) => !head || head === `${pull.fork ? pull.author : state.owner}:${pull.head}`)
        .filter((pull) => pull.base === (query.get("base") ?? pull.base))
        .filter((pull) => pulls.follow(pull).state === wanted || wanted === "all");
      const ordered = query.get("direction") === "asc" ? listed : listed.toReversed();
      return page(ordered).map((pull) => shapes.listedPull(state, pull));
    }),
    route("post", "pulls", ({ body }) => shapes.pull(state, pulls.open(body), "unknown")),

    route("get", "pulls/{pull_number}", ({ subject }) => {
      const pull = pullAt(subject);
      return shapes.pull(state, pull, mergeStateOf(pull));
    }),
    route("patch", "pulls/{pull_number}", ({ subject, body }) => {
      const pull = pulls.follow(Object.assign(pullAt(subject), body, { at: now() }));
      return shapes.pull(state, pull, mergeStateOf(pull));
    }),
    route("put", "pulls/{pull_number}/merge", ({ subject, body }) => {
      if (pullAt(subject).stack) {
        const advice = "Use the asynchronous merge endpoint instead.";
        throw new Rejection(403, `Merging stacked PRs via this endpoint is not supported. ${advice}`);
      }
      const sha = pulls.merge(pullAt(subject), body ?? {});
      return { sha, merged: true, message: "Pull Request successfully merged" };
    }),

    route("get", "pulls/{pull_number}/reviews", ({ subject, page }) =>
      page(pullAt(subject).reviews).map((review) => shapes.review(state, review)),
    ),
    route("get", "pulls/{pull_number}/comments", ({ subject, page }) =>
      page(pullAt(subject).reviewComments).map((comment) => shapes.reviewComment(state, comment)),
    ),

    route("get", "issues/{issue_number}", ({ subject }) => {
      const stored = issueAt(subject);
      const issue = shapes.issue(state, stored);
      const pull_request = { url: issue.url, html_url: issue.html_url, diff_url: null, patch_url: null };
      return "head" in stored ? { ...issue, pull_request } : issue;
    }),
    route("get", "issues/{issue_number}/comments", ({ subject, page }) =>
      page(issueAt(subject).comments).map((comment) => shapes.comment(state, comment)),
    ),
    route("post", "issues/{issue_number}/comments", ({ subject, body }) => {
      const comment = remark(state, state.login, body.body);
      Object.assign(issueAt(subject), { at: comment.at }).comments.push(comment);
      return shapes.comment(state, comment);
    }),

    route("get", "commits/{ref}/status", ({ subject, page }) => {
      const statuses = state.statuses.filter(({ commit }) => commit === subject);
      const failed = statuses.some((each) => each.state === "failure" || each.state === "error");
      const passed = statuses.length > 0 && statuses.every((each) => each.state === "success");
      const repository = shapes.repository(state);
      return {
        state: failed ? "failure" : passed ? "success" : "pending",
        statuses: page(statuses).map((status) => shapes.status(state, status)),
        sha: subject,
        total_count: statuses.length,
        repository,
        commit_url: `${repository.url}/commits/${subject}`,
        url: `${repository.url}/commits/${subject}/status`,
      };
    }),
    route("get", "commits/{ref}/check-runs", ({ subject, page }) => {
      const runs = state.runs.filter(({ commit }) => commit === subject);
      return { total_count: runs.length, check_runs: page(runs).map((run) => shapes.checkRun(state, run)) };
    }),
    route("get", "check-runs/{check_run_id}/annotations", ({ subject, page }) =>
      page(annotations(state, subject)),
    ),
    route("get", "actions/runs", ({ query, page }) => {
      requireNewServer();
      const runs = state.workflowRuns.filter(({ commit }) => commit === query.get("head_sha"));
      return { total_count: runs.length, workflow_runs: page(runs).map((run) => workflowRun(state, run)) };
    }),

    route("get", "branches/{branch}", ({ subject }) => {
      const { requiredChecks: contexts, requiredApprovals, mergeQueue, linearHistory } = state;
      const enabled = contexts.length > 0 || requiredApprovals > 0 || mergeQueue || linearHistory;
      const checks = contexts.map((context) => ({ context, app_id: null }));
      const required_status_checks = { enforcement_level: enabled ? "non_admins" : "off", contexts, checks };
      const branch = { name: subject, protected: enabled, protection: { enabled, required_status_checks } };
      return branch as Schemas["branch-with-protection"];
    }),
    route("get", "rules/branches/{branch}", ({ page }) => {
      requireNewServer();
      return page(state.rulesetChecks).map((context) => ({
        type: "required_status_checks" as const,
        parameters: { required_status_checks: [{ context }], strict_required_status_checks_policy: false },
      }));
    }),

    // The published types lack the next two, and give the third no path below the repository.
    {
      method: "PUT",
      pattern: /^pulls\/(\d+)\/merge-async$/,
      answer({ subject, body }) {
        pulls.merge(pullAt(subject), body);
        return { status: "pending", details: { message: "Merge request enqueued.", uuid: "made-up" } };
      },
    },
    {
      method: "GET",
      pattern: /^pulls\/(\d+)\/merge-async\/made-up$/,
      answer: ({ subject }) => ({
        status: "merged",
        details: { message: "", sha: pullAt(subject).mergeCommit },
      }),
    },
    {
      method: "GET",
      pattern: /^$/,
      answer: () => ({
        ...shapes.repository(state),
        allow_merge_commit: state.methods.includes("merge"),
        allow_squash_merge: state.methods.includes("squash"),
        allow_rebase_merge: state.methods.includes("rebase"),
      }),
    },

    route("get", "collaborators/{username}/permission", ({ subject }) => {
      if (subject === "Copilot") throw new Rejection(404, "Copilot is not a user");
      const permission = state.permissions[subject] ?? (subject.endsWith("[bot]") ? "none" : "read");
      return {
        permission,
        role_name: permission,
        user: { ...shapes.user(state, subject), role_name: permission },
      };
    }),
  ];
}
