import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { isWithin, realPath } from "../../base/paths.ts";
import { durationText } from "../../base/time.ts";
import { readPolicyAt } from "../../desk/projects/policy-file.ts";
import type { Policy } from "../../desk/projects/project.ts";
import type { TaskRun } from "../../desk/tasks/schema.ts";
import { projectFilesAt } from "../../ecosystems/project-files.ts";
import {
  isTested,
  projectsAround,
  projectsBelow,
  testedProjectAround,
} from "../../ecosystems/project-folder.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";

/** What a caller may give in place of a project's policy. */
export interface PolicyValues
  extends Partial<Record<"check" | "reviewer" | "setup" | "copy" | "protect" | "allow", string[]>> {
  agent?: string;
  rounds?: number;
  /** In milliseconds. */
  timeout?: number;
  base?: string;
  pr?: boolean;
  autonomy?: "edit" | "full";
  merge?: boolean;
  noMerge?: boolean;
}

/** Holds only what was given, so that it can be laid over a task's earlier flags. */
export function policyFlags(given: PolicyValues): Partial<TaskRun> {
  const { check, agent, reviewer: reviewers, setup, copy, protect, allow, rounds, base: target } = given;
  const timeout = durationText(given.timeout);
  const values = { check, agent, reviewers, setup, copy, protect, allow, rounds, target, timeout };

  const isGiven = (value: unknown): boolean =>
    Array.isArray(value) ? value.length > 0 : value !== undefined;
  const flags: Partial<TaskRun> = Object.fromEntries(
    Object.entries(values).filter(([, value]) => isGiven(value)),
  );
  if (given.autonomy) flags.autonomy = given.autonomy === "full" ? "full" : undefined;
  if (given.merge || given.noMerge) flags.merge = given.merge || undefined;
  if (given.pr) flags.land = "pr";
  return flags;
}

/** `flags`, with the folder of the project that the user means, if that is not the repository's top. */
export async function withStartingFolder<Flags extends Policy>(
  flags: Flags,
  { project, repository: { checkout, head } }: OpenProject,
  { cwd, env, repo }: { cwd: string; env: NodeJS.ProcessEnv; repo?: string },
): Promise<Flags> {
  // The check of project.yaml was written for that file's folder, and that of deskmoot.yaml for the top,
  // wherever the user stands.
  const isSettled = project.folder !== undefined || (project.check !== undefined && !flags.check);
  if (isSettled || head === undefined) return flags;
  if (!flags.check && (await readPolicyAt(project.repository, head)).shared.check) return flags;

  const named = resolve(cwd, repo ?? "");
  const here = realPath(repo !== project.project && existsSync(named) ? named : cwd);
  const start = isWithin(checkout, here) ? relative(checkout, here) : "";
  if (flags.check && start === "") return flags;

  const files = await projectFilesAt(project.repository, head);
  let folder = flags.check ? projectsAround(files, start)[0] : await testedProjectAround(files, start, env);
  if (!flags.check && !(await isTested(files, folder ?? "", env))) {
    const below = await projectsBelow(files, start, env);
    if (below.length === 1) folder = below[0];
  }
  return folder ? { ...flags, folder } : flags;
}
