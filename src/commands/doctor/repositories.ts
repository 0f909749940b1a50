import type { Project } from "../../desk/projects/project.ts";
import { isLive } from "../../desk/tasks/live.ts";
import { openKnownProject } from "../../jobs/projects/projects.ts";
import { Refusal } from "../../store/refusal.ts";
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
    await openKnownProject(desk, project, env);
    return [];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const stopsWork = tasks.rows.some((task) => task.project === project.project && isLive(task));
    return [(stopsWork ? fault : warning)(error.message, error.hint ?? "Restore the repository.")];
  }
}
