import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../../base/refusal.ts";
import { cut } from "../../../base/wording.ts";
import type { Project } from "../../../desk/projects/project.ts";
import type { Context } from "../../../engine/context.ts";
import * as answers from "./answers.ts";
import { jobLog, latestCheckRuns } from "./check-runs.ts";
import { asRefusal, httpStatusOf, isForbidden, unlessWithheld } from "./errors.ts";
import type { GitHubPlace } from "./locate.ts";
import { findToken, locateGitHub } from "./locate.ts";
import {
  branchRules,
  dequeuePull,
  enqueuePull,
  mergeStacked,
  queueState,
  repositoryMethods,
} from "./merging.ts";
import type { GitHubConnection } from "./transport.ts";
import type { CommitCheck, GitHub, GitHubSettings, MergeRequest, MergeResult, Pull } from "./types.ts";

interface GitHubOptions {
  /** The repository's folder. */
  repository: string;
  /** Defaults to `origin`. */
  remote?: string | undefined;
  settings?: GitHubSettings | undefined;
  env: NodeJS.ProcessEnv;
  /** Ends requests and waits. */
  signal?: AbortSignal | undefined;
  /** Hears of each wait for a rate limit. */
  note?: ((text: string) => void) | undefined;
}

const MERGEABLE_WAITS_MS = [250, 750, 2000, 4000];
const LONGEST_BODY = 65_536;

/** Keep the client while polling: it remembers ETags, and an unchanged answer costs no rate limit. */
export async function openGitHub(options: GitHubOptions): Promise<GitHub> {
  const { repository, remote = "origin", settings = {}, env, signal, note } = options;
  const place = await locateGitHub(repository, remote, settings, env);
  const token = await findToken(place, env);

  const { connect } = await import("./transport.ts");
  return refusing(calls(connect(place.api, token, signal, note), place, signal), place, token, signal);
}

function calls(octokit: GitHubConnection, place: GitHubPlace, signal: AbortSignal | undefined): GitHub {
  const { owner, repo } = place;
  const here = { owner, repo };
  const pages = { ...here, per_page: 100 };

  const findPull: GitHub["findPull"] = async (branch, state = "open") => {
    const query = { ...pages, state, head: `${owner}:${branch}` };
    const listed = await octokit.paginate("GET /repos/{owner}/{repo}/pulls", query);
    const own = listed.map(answers.pullSummary).filter((pull) => !pull.fork && pull.head.branch === branch);
    return own.find((pull) => pull.state === "open") ?? own[0];
  };

  async function readPull(number: number): Promise<Pull> {
    const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}";
    return answers.pull((await octokit.request(route, { ...here, pull_number: number })).data);
  }

  async function statuses(ref: string): Promise<CommitCheck[]> {
    // The plugin leaves each page whole here, whatever its types say, because the answer has a `url`.
    const combined = await octokit.paginate<answers.Schemas["combined-commit-status"]>({
      method: "GET",
      url: "/repos/{owner}/{repo}/commits/{ref}/status",
      ...pages,
      ref,
    });
    return combined.flatMap((page) => page.statuses).map(answers.status);
  }

  async function merge(number: number, request: MergeRequest): Promise<MergeResult> {
    const pull = { ...here, pull_number: number };
    const fields = {
      sha: request.commit,
      merge_method: request.method,
      commit_title: request.title,
      commit_message: request.message,
    };
    if (request.stacked) return mergeStacked(octokit, pull, fields, signal);

    try {
      const route = "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge";
      const { data } = await octokit.request(route, { ...pull, ...fields });
      return { outcome: "merged", commit: data.sha };
    } catch (error) {
      const status = httpStatusOf(error);
      const isStacked = status === 403 && /stacked/i.test((error as Error).message);
      if (status !== 405 && status !== 409 && !isStacked) throw error;

      // An earlier try may have gone through, and only its answer been lost.
      const { mergeCommit, head } = await readPull(number);
      if (mergeCommit && head.commit === request.commit) return { outcome: "merged", commit: mergeCommit };
      const reason = (error as Error).message.replace(/ - https?:\S+$/, "");
      return { outcome: status === 409 ? "head-moved" : "not-mergeable", reason };
    }
  }

  return {
    repository: `${owner}/${repo}`,
    findPull,
    merge,
    jobLog: (job_id) => jobLog(octokit, { ...here, job_id }, signal),
    rules: (branch) => branchRules(octokit, here, branch),
    mergeMethods: () => repositoryMethods(octokit, here),
    queue: (number) => queueState(octokit, { ...here, number }),
    dequeue: (pull) => dequeuePull(octokit, pull),

    enqueue(pull, sha) {
      if (pull.stackBase === undefined) return enqueuePull(octokit, pull, sha);
      const fields = { sha, merge_action: "merge_queue" };
      return mergeStacked(octokit, { ...here, pull_number: pull.number }, fields, signal);
    },

    async workflowStates() {
      try {
        const listed = await octokit.paginate("GET /repos/{owner}/{repo}/actions/workflows", pages);
        return new Map(listed.map(({ path, state }) => [path, state]));
      } catch (error) {
        if (isForbidden(error)) return undefined;
        if (httpStatusOf(error) === 404) return new Map();
        throw error;
      }
    },

    async createPull(pull) {
      try {
        const fields = { ...here, ...pull, body: fitted(pull.body) };
        return answers.pull((await octokit.request("POST /repos/{owner}/{repo}/pulls", fields)).data);
      } catch (error) {
        const existing = httpStatusOf(error) === 422 ? await findPull(pull.head) : undefined;
        if (!existing) throw error;
        return readPull(existing.number);
      }
    },

    async updatePull(number, change) {
      const fields = { ...here, pull_number: number, ...change, body: change.body && fitted(change.body) };
      const { data } = await octokit.request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", fields);
      return answers.pull(data);
    },

    async getPull(number, { settle = true } = {}) {
      let pull = await readPull(number);
      for (const wait of settle ? MERGEABLE_WAITS_MS : []) {
        if (pull.mergeable !== null || pull.state !== "open") break;
        await sleep(wait, undefined, { signal });
        pull = await readPull(number);
      }
      return pull;
    },

    async listOpenPulls() {
      const query = { ...pages, state: "open", direction: "asc" } as const;
      return (await octokit.paginate("GET /repos/{owner}/{repo}/pulls", query)).map(answers.pullSummary);
    },

    async checks(ref) {
      return [...(await statuses(ref)), ...(await latestCheckRuns(octokit, { ...pages, ref }))];
    },

    async outsideChecks(ref) {
      const route = "GET /repos/{owner}/{repo}/commits/{ref}/check-runs";
      const set = (await unlessWithheld(statuses(ref))) ?? [];
      const runs = (await unlessWithheld(octokit.paginate(route, { ...pages, ref }))) ?? [];
      const outside = runs.map(answers.checkRun).filter(({ job }) => job === undefined);
      return [...set, ...outside].map(({ name }) => name);
    },

    async latelyMerged(base) {
      const query = { ...here, base, state: "closed", per_page: 30 } as const;
      const { data } = await octokit.request("GET /repos/{owner}/{repo}/pulls", query);
      return data.map(answers.pullSummary).filter(({ state }) => state === "merged");
    },

    async reviews(number) {
      const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews";
      const reviews = await octokit.paginate(route, { ...pages, pull_number: number });
      return reviews.filter(({ state }) => state !== "PENDING").map(answers.review);
    },

    async reviewComments(number) {
      const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}/comments";
      return (await octokit.paginate(route, { ...pages, pull_number: number })).map(answers.reviewComment);
    },

    async comments(number) {
      const route = "GET /repos/{owner}/{repo}/issues/{issue_number}/comments";
      return (await octokit.paginate(route, { ...pages, issue_number: number })).map(answers.comment);
    },

    async postComment(number, body) {
      const route = "POST /repos/{owner}/{repo}/issues/{issue_number}/comments";
      // After an outage nobody knows whether it was posted, so another try could post it twice.
      const fields = { ...here, issue_number: number, body: fitted(body), request: { retries: 0 } };
      return answers.comment((await octokit.request(route, fields)).data);
    },

    async permission(username) {
      try {
        const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
        return answers.permission((await octokit.request(route, { ...here, username })).data.permission);
      } catch (error) {
        if (httpStatusOf(error) === 404) return "none";
        throw error;
      }
    },

    async getIssue(number) {
      const route = "GET /repos/{owner}/{repo}/issues/{issue_number}";
      return answers.issue((await octokit.request(route, { ...here, issue_number: number })).data);
    },
  };
}

/** Octokit's errors hold the whole request, so none leaves the client. */
function refusing(
  github: GitHub,
  place: GitHubPlace,
  token: string,
  signal: AbortSignal | undefined,
): GitHub {
  const { repository, ...methods } = github;
  const wrapped = Object.entries(methods).map(([name, method]) => [
    name,
    (...args: unknown[]) =>
      Reflect.apply(method, undefined, args).catch((error: unknown) => {
        signal?.throwIfAborted();
        throw error instanceof Refusal ? error : asRefusal(error, place, token);
      }),
  ]);
  return { repository, ...Object.fromEntries(wrapped) };
}

/** GitHub refuses a longer text outright. */
function fitted(body: string): string {
  return cut(body, LONGEST_BODY, "\n\n(Cut short to fit GitHub's limit.)");
}

/** The project's repository on GitHub. */
export function gitHubOf(
  { repository, remote, github: settings }: Pick<Project, "remote" | "github"> & { repository: string },
  { env, signal, note }: Pick<Context, "env" | "signal" | "note">,
): Promise<GitHub> {
  return openGitHub({ repository, remote, settings, env, signal, note });
}
