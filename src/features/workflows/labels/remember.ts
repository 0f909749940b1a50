import { Refusal } from "../../../base/refusal.ts";
import { requireFitMemory } from "../../../desk/journal/memory-filter.ts";
import type { MemoryScope } from "../../../desk/journal/note.ts";
import { requireListedAgent } from "../../../engine/agent-jobs/agents.ts";
import type { Context } from "../../../engine/context.ts";
import { openProject } from "../../../engine/projects/projects.ts";
import type { RunRow } from "../../../engine/records/run.ts";
import type { Store } from "../../../store/store.ts";
import { projectsOf } from "./overview.ts";

interface Request {
  label: string;
  body: string;
  agent: string | undefined;
  repo: string | undefined;
  rememberStatus: boolean;
}

/** Who is to remember a note of the label that has these `runs`. */
export async function memoryScopeOf(
  desk: Store,
  { label, body, agent, repo, rememberStatus }: Request,
  runs: RunRow[],
  context: Context,
): Promise<MemoryScope> {
  requireFitMemory(body, { allowStatus: rememberStatus });
  if (agent !== undefined) requireListedAgent(desk, agent, context.env);

  // Last, since it may register a project, and a refusal must leave nothing behind.
  if (repo !== undefined) return { agent, project: (await openProject(desk, repo, context)).project.project };

  const projects = projectsOf(runs);
  if (projects.length <= 1) return { agent, project: projects[0] };
  throw new Refusal("ambiguous", `Nothing was saved: ${label} works on ${projects.join(" and ")}.`, {
    hint: "Say with --repo which of them the memory is for.",
  });
}
