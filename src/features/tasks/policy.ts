import { Refusal } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import type { LandingPolicy, Policy } from "../../desk/projects/project.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import type { Task } from "../../desk/tasks/task.ts";
import type { ProjectFiles } from "../../ecosystems/ecosystem.ts";
import { filesIn, projectFilesAt } from "../../ecosystems/project-files.ts";
import { projectsBelow } from "../../ecosystems/project-folder.ts";
import { commandFor } from "../../ecosystems/shell-text.ts";
import { type Evident, evidentCommands } from "../../ecosystems/table.ts";
import { withoutWatching } from "../../ecosystems/watch-mode.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Delivery } from "../../engine/records/result.ts";
import type { Site } from "../../engine/records/run.ts";
import { measureBranch, requireTip } from "../../engine/workspaces/delivery.ts";
import { trackedTip } from "../../git/remote.ts";
import { requireKnownPlaceholders } from "./flow/commit-message.ts";
import { type ReviewSetting, withGates } from "./flow/review-setting.ts";
import { reviewSetting } from "./read-review-setting.ts";
import { targetOf } from "./task-branch.ts";

export const DEFAULT_ROUNDS = 3;
const READING_GIT = ["git status", "git diff", "git log", "git show"];

export interface ResolvedPolicy {
  site: Site;
  checks: string[];
  protect: string[];
  reviewers: string[];
  rounds: number;
  allow: string[];
  land: "local" | "pr";
  landing: LandingPolicy & { remote: string };
  /** What was taken from the repository because nobody had said. */
  inferred: { check: boolean; setup: boolean };
  /** Why the repository shows no check. */
  flaw?: string;
  /** The commit has nothing at `site.folder`. */
  lacksFolder: boolean;
}

/** A task's own values, else the project's, else what is evident at `commit`, which no agent has written. */
export async function resolvePolicy(
  { project, repository }: OpenProject,
  own: Policy,
  commit: string,
  env: NodeJS.ProcessEnv,
): Promise<ResolvedPolicy> {
  const files = await projectFilesAt(project.repository, commit);
  const { folder, flaw, ...evident } = await locate(files, own, project, env);

  // Each record's commands were written for that record's folder.
  const given = (field: "check" | "setup" | "teardown"): string[] | undefined => {
    const home = (own[field] && own.folder) ?? project.folder ?? "";
    const listed = own[field] ?? project[field];
    return listed && commands(listed).map((command) => commandFor(home, folder, command));
  };
  const [check, setup] = [given("check"), given("setup")];
  const checks = await Promise.all(
    (check ?? evident.check).map((each) => withoutWatching(each, files, folder)),
  );
  const { merge, commit_message, remote = "origin", github } = project;
  requireKnownPlaceholders(project.project, commit_message);

  return {
    site: {
      repository: project.repository,
      checkout: repository.checkout,
      worktrees: project.worktree_root,
      ...(folder && { folder }),
      copy: own.copy ?? project.copy ?? [],
      setup: setup ?? evident.setup,
      teardown: given("teardown") ?? [],
    },
    checks,
    protect: own.protect ?? project.protect ?? [],
    reviewers: [...new Set(own.reviewers ?? project.reviewers)],
    rounds: own.rounds ?? project.rounds ?? DEFAULT_ROUNDS,
    allow: [...new Set([...checks, ...evident.tools, ...READING_GIT, ...(own.allow ?? [])])],
    land: own.land ?? project.land ?? "local",
    landing: { merge, commit_message, remote, github },
    inferred: { check: check === undefined, setup: setup === undefined },
    flaw,
    lacksFolder: folder !== "" && filesIn(files, folder).paths.length === 0,
  };
}

/** The project's folder, and what is evident there. With nothing given, it may be the only project below the top. */
async function locate(
  files: ProjectFiles,
  own: Policy,
  project: Policy,
  env: NodeJS.ProcessEnv,
): Promise<Evident & { folder: string }> {
  const named = own.folder ?? project.folder;
  const evident = await evidentCommands(files, env, named);
  const isSettled =
    (named ?? own.check ?? project.check ?? evident.flaw) !== undefined || evident.check.length > 0;
  const [folder, ...others] = isSettled ? [] : await projectsBelow(files, "", env);

  if (folder === undefined) return { ...evident, folder: named ?? "" };
  if (others.length === 0) return { ...(await evidentCommands(files, env, folder)), folder };
  const flaw = `the repository holds several projects (${firstFew([folder, ...others], 5)}). Start in the folder of one`;
  return { ...evident, folder: "", flaw };
}

/** The policy for a task that is to land. Under ATDD Bun's workflow profile, its gates are one more check. */
export async function resolveGate(
  open: OpenProject,
  own: Policy,
  from: { commit: string; worktree?: string },
  env: NodeJS.ProcessEnv,
): Promise<ResolvedPolicy & { review: ReviewSetting }> {
  const [policy, review] = await Promise.all([
    resolvePolicy(open, own, from.commit, env),
    reviewSetting(open, from, env),
  ]);
  return {
    ...policy,
    checks: withGates(policy.checks, review),
    allow: withGates(policy.allow, review),
    review,
  };
}

export function requireChecks({ checks, flaw, site, lacksFolder }: ResolvedPolicy): void {
  if (lacksFolder) {
    throw new Refusal("no-folder", `The target branch has no folder ${site.folder}.`, {
      hint: "Commit that folder, or correct folder in project.yaml or under run in the task's file.",
    });
  }
  if (checks.length > 0) return;

  const cause = flaw ?? "the repository has no evident test command";
  throw new Refusal("no-check", `No check is given, and ${cause}.`, {
    hint: 'Pass the command that proves the work, such as --check "make test", or set check in project.yaml.',
  });
}

/** An empty command would always pass. */
function commands(given: string[]): string[] {
  return [...new Set(given.filter((command) => command.trim() !== ""))];
}

export interface Measurement {
  policy: ResolvedPolicy & { review: ReviewSetting };
  delivery: Delivery;
  targetTip: string;
}

/** A task's branch against its target, under the policy of that target, which no driver has written. */
export async function measureTask(
  open: OpenProject,
  task: Task,
  { branch, worktree }: Seat,
  env: NodeJS.ProcessEnv,
): Promise<Measurement> {
  const { repository, land, remote = "origin" } = open.project;
  const target = targetOf(open, task);
  const asPull = (task.run?.land ?? land) === "pr";
  const fetched = asPull ? await trackedTip(repository, { remote, branch: target }) : undefined;
  const commit = fetched ?? (await requireTip(repository, target));

  const policy = await resolveGate(open, task.run ?? {}, { commit, worktree }, env);
  const place = { branch, target, remote: fetched && remote, checks: policy.checks };
  return { policy, delivery: await measureBranch(policy.site, place), targetTip: commit };
}
