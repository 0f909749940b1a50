import { mask } from "../../../base/secrets/mask.ts";
import { cut } from "../../../base/wording.ts";
import type { PullEvidence } from "../../../desk/gate/pull-gate.ts";
import type { TaskPullRequest } from "../../../desk/tasks/schema.ts";
import type { Task } from "../../../desk/tasks/task.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import type { BranchRules, CommitCheck, GitHub, Pull, QueueState } from "../api/types.ts";
import { isReviewBot } from "../flow/remarks.ts";
import {
  expected,
  hasRun,
  LATEST_START_MS,
  missingAfterDraft,
  missingRequired,
  missingServices,
  missingWorkflows,
  triggersAt,
} from "./expected-checks.ts";

const LONGEST_SUMMARY = 4000;
const MOST_LOGS = 4;

/** A repository on GitHub, its clone, and the review bots that its project names. */
export interface PullSource {
  github: GitHub;
  repository: string;
  bots: string[] | undefined;
}

/** How far GitHub's side of a merge has come. */
export interface Readiness {
  /** With those that are still to appear. */
  checks: CommitCheck[];
  rules: BranchRules;
  queue: QueueState | undefined;
  mergeState: string;
  ageMs: number;
}

export async function readReadiness(
  { github, repository, bots }: PullSource,
  pull: Pull,
  { head, pushed_at }: Pick<TaskPullRequest, "head" | "pushed_at">,
): Promise<Readiness> {
  const base = pull.base.branch;
  const ageMs = Date.now() - Date.parse(pushed_at ?? pull.updatedAt);
  const reported = await github.checks(head);
  const rules = await github.rules(base);

  const triggers = await triggersAt(repository, head, base);
  const lacksRun = triggers.some((trigger) => !hasRun(reported, trigger));
  const states = lacksRun ? await github.workflowStates() : new Map<string, string>();
  const reviewing = pull.requestedReviewers.filter(
    (login) => ageMs < LATEST_START_MS && isReviewBot(login, bots),
  );
  const checks = [
    ...reported,
    ...missingRequired(reported, rules),
    ...missingWorkflows(reported, triggers, states, ageMs),
    ...missingAfterDraft(reported, triggers, Date.now() - Date.parse(pull.updatedAt)),
    ...reviewing.map((login) => expected(`the review by ${login}`)),
  ];
  // This takes several requests, and matters only once nothing else holds the merge back.
  if (pull.state === "open" && checks.every(({ state }) => state === "success"))
    checks.push(...(await missingServices(github, reported, pull.base, ageMs)));

  const asked = rules.queue === "no" ? undefined : await github.queue(pull.number);
  const queue = asked ?? (rules.queue === "yes" ? { isQueued: false, lacksApproval: false } : undefined);
  // A queue blocks the direct merge and brings the branch up to date itself. It refuses what breaks other rules.
  const isLeftToQueue = queue && !queue.lacksApproval && ["blocked", "behind"].includes(pull.mergeState);
  return { checks, rules, queue, ageMs, mergeState: isLeftToQueue ? "clean" : pull.mergeState };
}

/** What the gate needs to know of a pull request. Checks are those of the commit that was published. */
export async function readPullEvidence(
  source: PullSource,
  recorded: TaskPullRequest,
  pull: Pull,
): Promise<PullEvidence & Readiness> {
  const { number, url, state, draft, mergeable, stackBase } = pull;
  const published = { ...recorded, head: recorded.head || pull.head.commit };
  return {
    ...{ number, url, state, draft, mergeable, stackBase },
    ...(await readReadiness(source, pull, published)),
    objectors: await objectorsOf(source, pull),
    head: pull.head.commit,
    base: pull.base.branch,
    target: recorded.base,
  };
}

/** Null, and GitHub is not asked, unless the task has an open pull request. */
export async function askAboutPull(
  { project }: OpenProject,
  { pull_request: recorded }: Task,
  env: NodeJS.ProcessEnv,
): Promise<PullEvidence | null> {
  if (recorded?.state !== "open") return null;

  const { repository, github: settings } = project;
  const { openGitHub } = await import("../api/client.ts");
  const github = await openGitHub({ repository, remote: recorded.remote, settings, env });
  const source = { github, repository, bots: settings?.review_bots };
  return readPullEvidence(source, recorded, await github.getPull(recorded.number));
}

/** What red checks have to tell a driver. A matrix fails many times for one reason, so a few logs are enough. */
export async function describeFailures(github: GitHub, red: CommitCheck[]): Promise<string> {
  const logged = red.filter(({ job }) => job !== undefined).slice(0, MOST_LOGS);

  const reports: string[] = [];
  for (const check of red) {
    const { name, summary, job, url } = check;
    const log = job !== undefined && logged.includes(check) ? await github.jobLog(job) : "";
    const parts = [
      `${name}: ${cut(mask(summary), LONGEST_SUMMARY)}`,
      url,
      log && `The end of its log:\n${log}`,
    ];
    reports.push(parts.filter(Boolean).join("\n"));
  }
  return reports.join("\n\n");
}

/** Anybody can review a public repository, so only those who could merge count, and the project's bots. */
async function objectorsOf({ github, bots }: PullSource, pull: Pull): Promise<string[]> {
  const verdicts = (await github.reviews(pull.number)).filter(({ state }) => state !== "commented");
  const lastWords = new Map(verdicts.map((review) => [review.author, review]));

  const objectors: string[] = [];
  for (const [author, { state, commit }] of lastWords) {
    if (state !== "changes_requested") continue;
    // A bot may never come back to withdraw its request, so that holds only for the commit that it read.
    const counts = isReviewBot(author, bots)
      ? commit === pull.head.commit
      : ["admin", "write"].includes(await github.permission(author));
    if (counts) objectors.push(author);
  }
  return objectors;
}
