import { Refusal } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import type { Project } from "../../desk/projects/project.ts";
import { isLive } from "../../desk/tasks/task.ts";
import { inspectProject } from "../../engine/projects/projects.ts";
import { findOrphans, type Orphan } from "../../engine/projects/repair.ts";
import { isThrowaway } from "../gc/orphans.ts";
import { type Finding, fault, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

export async function examineRepositories(survey: Survey): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const project of survey.projects.rows) {
    // A project that only keeps tasks and mail needs none.
    if (project.repository !== undefined) findings.push(...(await examineRepository(survey, project)));
  }
  return findings;
}

async function examineRepository({ desk, env, tasks }: Survey, project: Project): Promise<Finding[]> {
  try {
    const open = (await inspectProject(desk, project, env)).project;
    return (await findOrphans(open)).map((orphan) => describeOrphan(open.project, open.repository, orphan));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const stopsWork = tasks.rows.some((task) => task.project === project.project && isLive(task));
    return [(stopsWork ? fault : warning)(error.message, error.hint ?? "Restore the repository.")];
  }
}

function describeOrphan(project: string, repository: string, { path, canRelink }: Orphan): Finding {
  if (canRelink) {
    return warning(
      `The worktree ${path} still names the place from which ${repository} was moved.`,
      commandLine("deskmoot", "project", "configure", project, "--local", "--repository", repository),
    );
  }
  const message = `The worktree ${path} belonged to an earlier clone of ${project}`;
  if (isThrowaway(path)) return warning(`${message}.`, "deskmoot gc");
  return warning(
    `${message}, and may hold the only copy of its work.`,
    `Copy what you need from it, then: ${commandLine("rm", "-rf", path)}`,
  );
}
