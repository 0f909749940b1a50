import { join } from "node:path";
import { Refusal } from "../../base/refusal.ts";
import { firstFew } from "../../base/wording.ts";
import { eitherList, requireShortGlobs } from "../../desk/gate/changed-paths.ts";
import { policyChanges, readPolicyAt, withWayToRepair } from "../../desk/projects/policy-file.ts";
import { type LandingPolicy, type Policy, PolicySchema } from "../../desk/projects/project.ts";
import {
  POLICY_FILE,
  SHARED_KEYS,
  type SharedKey,
  type SharedPolicy,
} from "../../desk/projects/shared-policy.ts";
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
import { mergeBase } from "../../git/repository.ts";
import type { BrokenRecord } from "../../store/read.ts";
import { requireKnownPlaceholders } from "./flow/commit-message.ts";
import { type ReviewSetting, withGates } from "./flow/review-setting.ts";
import { reviewSetting } from "./read-review-setting.ts";
import { targetOf } from "./task-branch.ts";

export const DEFAULT_ROUNDS = 3;
const READING_GIT = ["git status", "git diff", "git log", "git show"];

export type PolicySource = "flag" | "project.yaml" | typeof POLICY_FILE | "inferred" | "default";

export interface ResolvedPolicy {
  site: Site;
  checks: string[];
  protect: string[];
  reviewers: string[];
  rounds: number;
  allow: string[];
  land: "local" | "pr";
  landing: LandingPolicy & { remote: string };
  /** What the repository's own file says. */
  shared: SharedPolicy;
  /** Why that file cannot be used, for a caller that asked to go on without it. */
  fault?: BrokenRecord;
  sources: Record<SharedKey, PolicySource>;
  /** The path of the project's `project.yaml`. */
  projectFile: string;
  /** Why the repository shows no check. */
  flaw?: string;
  /** The commit has nothing at `site.folder`. */
  lacksFolder: boolean;
}

/**
 * A task's own values, else the project's, else those of the repository's file, else what is evident. The last
 * two are read at `commit`, which no agent has written. A broken file is refused, unless `despiteFault`.
 */
export async function resolvePolicy(
  { project, repository, projectFile }: OpenProject,
  own: Policy,
  commit: string,
  env: NodeJS.ProcessEnv,
  { despiteFault = false } = {},
): Promise<ResolvedPolicy> {
  const [files, reading] = await Promise.all([
    projectFilesAt(project.repository, commit),
    readPolicyAt(project.repository, commit),
  ]);
  const { shared } = reading;
  const fault = reading.fault && withWayToRepair(reading.fault, commit);
  if (fault && !despiteFault) throw fault;

  const source = (key: SharedKey): PolicySource =>
    sourceOf(key, own, project, shared) ?? (key === "check" || key === "setup" ? "inferred" : "default");
  const sources = Object.fromEntries(
    SHARED_KEYS.map((key) => [key, source(key)]),
  ) as ResolvedPolicy["sources"];
  const named = { folder: own.folder ?? project.folder, check: own.check ?? project.check ?? shared.check };
  const { folder, flaw, ...evident } = await locate(files, named, env);

  // Each record's commands were written for that record's folder, and those of the file for the top.
  const given = (field: "check" | "setup" | "teardown"): string[] | undefined => {
    const home = sources[field] === POLICY_FILE ? "" : ((own[field] && own.folder) ?? project.folder ?? "");
    const listed = own[field] ?? project[field] ?? shared[field];
    return listed && commands(listed).map((command) => commandFor(home, folder, command));
  };
  const [check, setup] = [given("check"), given("setup")];
  const checks = await Promise.all(
    (check ?? evident.check).map((each) => withoutWatching(each, files, folder)),
  );
  const { merge = shared.merge, commit_message = shared.commit_message, remote = "origin", github } = project;
  requireKnownPlaceholders(projectFile, commit_message);
  if (!own.protect) requireShortGlobs(project.protect ?? [], projectFile);

  return {
    site: {
      repository: project.repository,
      checkout: repository.checkout,
      worktrees: project.worktree_root,
      ...(folder && { folder }),
      copy: own.copy ?? project.copy ?? shared.copy ?? [],
      ...(sources.copy === POLICY_FILE && { shared_copy: true }),
      setup: setup ?? evident.setup,
      teardown: given("teardown") ?? [],
    },
    checks,
    protect: eitherList(own.protect ?? project.protect ?? [], shared.protect ?? []),
    reviewers: [...new Set(own.reviewers ?? project.reviewers)],
    rounds: own.rounds ?? project.rounds ?? shared.rounds ?? DEFAULT_ROUNDS,
    allow: [...new Set([...checks, ...evident.tools, ...READING_GIT, ...(own.allow ?? [])])],
    land: own.land ?? project.land ?? "local",
    landing: { merge, commit_message, remote, github },
    shared,
    fault,
    sources,
    projectFile,
    flaw,
    lacksFolder: folder !== "" && filesIn(files, folder).paths.length === 0,
  };
}

/** The first of the three that gives a setting. */
export function sourceOf(
  key: string,
  own: Policy,
  project: Policy,
  shared: SharedPolicy = {},
): PolicySource | undefined {
  // A task's `merge` is `--merge`, which says whether to land and not how.
  if (Object.hasOwn(PolicySchema.entries, key) && own[key] !== undefined) return "flag";
  if (project[key] !== undefined) return "project.yaml";
  return shared[key as SharedKey] === undefined ? undefined : POLICY_FILE;
}

/** The project's folder, and what is evident there. With nothing given, it may be the only project below the top. */
async function locate(
  files: ProjectFiles,
  { folder: named, check }: Policy,
  env: NodeJS.ProcessEnv,
): Promise<Evident & { folder: string }> {
  const evident = await evidentCommands(files, env, named);
  const isSettled = (named ?? check ?? evident.flaw) !== undefined || evident.check.length > 0;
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
  from: { commit: string; worktree?: string; despiteFault?: boolean },
  env: NodeJS.ProcessEnv,
): Promise<ResolvedPolicy & { review: ReviewSetting }> {
  const [policy, review] = await Promise.all([
    resolvePolicy(open, own, from.commit, env, from),
    reviewSetting(open, from, env),
  ]);
  return {
    ...policy,
    checks: withGates(policy.checks, review),
    allow: withGates(policy.allow, review),
    review,
  };
}

export function requireChecks({ checks, flaw, fault, site, lacksFolder, projectFile }: ResolvedPolicy): void {
  if (lacksFolder) {
    throw new Refusal("no-folder", `The target branch has no folder ${site.folder}.`, {
      hint: `Commit that folder, or correct folder in ${projectFile} or under run in the task's file.`,
    });
  }
  if (checks.length > 0) return;
  if (fault) throw fault;

  const cause = flaw ?? "Deskmoot found no test command in the repository";
  throw new Refusal("no-check", `No check is given, and ${cause}.`, {
    hint: `Pass the command that proves the work, such as --check "make test", or write "check: make test" in ${join(site.checkout, POLICY_FILE)} and commit that file.`,
  });
}

/** While the target's file is broken, only work that names the file, or whose branch changes it, may go on. */
export async function requireRepair(
  { fault, site: { repository } }: ResolvedPolicy,
  { words, start, tip }: { words: (string | undefined)[]; start: string; tip: string | undefined },
): Promise<void> {
  if (!fault || words.some((text) => text?.toLowerCase().includes(POLICY_FILE))) return;

  const base = tip && (await mergeBase(repository, start, tip));
  if (!tip || !base || (await policyChanges(repository, base, tip)).length === 0) throw fault;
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

/** The commit that a target's policy is read at. For pull requests it is the remote's, as last fetched. */
export async function policyTip(
  { project: { repository, land, remote = "origin" } }: OpenProject,
  own: Policy,
  target: string,
): Promise<{ commit: string; remote?: string }> {
  const asPull = (own.land ?? land) === "pr";
  const fetched = asPull ? await trackedTip(repository, { remote, branch: target }) : undefined;
  return fetched ? { commit: fetched, remote } : { commit: await requireTip(repository, target) };
}

/** A task's branch against its target, under the policy of that target, which no driver has written. */
export async function measureTask(
  open: OpenProject,
  task: Task,
  { branch, worktree }: Seat,
  env: NodeJS.ProcessEnv,
): Promise<Measurement> {
  const target = targetOf(open, task);
  const { commit, remote } = await policyTip(open, task.run ?? {}, target);

  // The branch may be the repair of a broken file, which the gate judges.
  const policy = await resolveGate(open, task.run ?? {}, { commit, worktree, despiteFault: true }, env);
  const place = { branch, target, remote, checks: policy.checks };
  return { policy, delivery: await measureBranch(policy.site, place), targetTip: commit };
}
