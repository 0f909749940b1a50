import { Refusal } from "../../base/refusal.ts";
import type { Task } from "../../desk/tasks/task.ts";
import type { Context } from "../../engine/context.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Run } from "../../engine/records/run.ts";
import type { Registry } from "../../engine/registry.ts";
import type { Store } from "../../store/store.ts";
import type { PullRequestSteps } from "./flow/state.ts";

export interface RemoteStart {
  remote: string;
  /** The target's tip on the remote. */
  start: string;
  /** The tip of the pull request's branch, if someone has added commits there. */
  incoming?: string;
}

export interface PullToFetch {
  number: number;
  trustFork?: boolean;
  /** A goal's words name it, and no flag. */
  isMentioned?: boolean;
}

export interface FetchedPull {
  number: number;
  url: string;
  title: string;
  body: string;
  from: string;
  head: string;
  /** It comes from a fork, so agents get only its diff. */
  quarantined: boolean;
}

/** A service that keeps pull requests, and so a second way for a task to land. */
export interface PullRequestHost {
  /** What a flow does in place of a local landing. */
  steps: PullRequestSteps;
  /** Fetches what work for a pull request starts from, and refuses before anything is paid for. */
  fetchStart(
    open: OpenProject,
    work: { task: Task; target: string; branch: string },
    env: NodeJS.ProcessEnv,
  ): Promise<RemoteStart>;
  /** No local branch is made or moved. */
  fetchForReview(open: OpenProject, asked: PullToFetch, context: Context): Promise<FetchedPull>;
  /** Takes back a merge that the run has asked for, and warns if it cannot. */
  withdraw(desk: Store, run: Run, task: Task, context: Context): Promise<void>;
}

declare module "../../engine/registry.ts" {
  interface Feature {
    pullRequests?: () => Promise<{ default: PullRequestHost }>;
  }
}

export async function loadPullRequestHost(registry: Registry): Promise<PullRequestHost> {
  const load = registry.find(({ pullRequests }) => pullRequests)?.pullRequests;
  if (!load)
    throw new Refusal("unsupported", "No integration offers pull requests.", { hint: "Land locally." });
  return (await load()).default;
}
