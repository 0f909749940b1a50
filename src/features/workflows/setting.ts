import { realpathSync } from "node:fs";
import { Refusal } from "../../base/refusal.ts";
import { fleetAgents } from "../../engine/fleet.ts";
import { openProject, viewProject } from "../../engine/projects/projects.ts";
import type { Site } from "../../engine/records/run.ts";
import { findRepository } from "../../git/repository.ts";
import type { Store } from "../../store/store.ts";
import { resolvePolicy } from "../tasks/policy.ts";
import { withStartingFolder } from "../tasks/policy-flags.ts";
import { noCommits } from "../tasks/task-branch.ts";
import type { Definition } from "./definition/schema.ts";
import { mayWriteCode, type StagesOptions, writesCode } from "./flow/options.ts";

/** Where a workflow runs, and under which policy. */
export type WorkflowSetting = Pick<StagesOptions, "folder" | "start" | "code"> & {
  project?: string;
  site?: Site;
  /** The project's. */
  checks?: string[];
};

/** Only a `code` stage needs a repository. One in which a stage may write is registered as a project. */
export async function settingFor(
  desk: Store,
  { stages }: Definition,
  repo: string | undefined,
  caller: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<WorkflowSetting> {
  const folder = realpathSync(caller.cwd);
  const writes = stages.some(writesCode);
  const mayWrite = stages.some(mayWriteCode);
  if (!writes && repo === undefined && !(await findRepository(folder))) return { folder };

  // Workers are found by the project's name.
  const { open, isRegistered } =
    writes || mayWrite || fleetAgents(caller.env)
      ? { open: await openProject(desk, repo, caller), isRegistered: true }
      : await viewProject(desk, repo, caller);
  const { head: start, branch, checkout } = open.repository;
  const project = isRegistered ? open.project.project : undefined;

  if (start === undefined) {
    if (!writes) return { folder, project };
    throw noCommits(checkout);
  }

  const own = await withStartingFolder({}, open, { ...caller, repo });
  const { site, checks, allow, protect } = await resolvePolicy(open, own, start, caller.env);
  if (!writes && !mayWrite) return { folder, project, site, start, checks };
  if (branch !== undefined || !writes) {
    return {
      folder,
      project,
      site,
      start,
      checks,
      code: { target: branch ?? start, checks, allow, protect },
    };
  }
  throw new Refusal("detached-head", `HEAD is detached in ${checkout}, so the code has no target branch.`, {
    hint: "Switch to a branch.",
  });
}
