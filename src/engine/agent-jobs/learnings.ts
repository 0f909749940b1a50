import { Refusal } from "../../base/refusal.ts";
import { requireFitMemory } from "../../desk/journal/memory-filter.ts";
import { addNote } from "../../desk/journal/note.ts";
import type { AgentJobResult } from "../records/job-schema.ts";
import type { AgentWork } from "../work.ts";

/**
 * Makes a result's learnings memories of the agent that gave them. A memory is a note in a journal, so the job
 * needs a workflow. Otherwise, and for a worker that leaves nothing behind, they stay in the result alone.
 */
export function rememberLearnings(work: AgentWork, { learnings = [] }: AgentJobResult): void {
  const { workflow, agent, project, ephemeral } = work.job;
  if (!workflow || ephemeral) return;

  for (const { key, content, scope } of learnings) {
    const body = `${key}: ${content}`;
    const remember = { agent, project: scope === "general" ? undefined : project };
    try {
      requireFitMemory(body);
      addNote(
        work.desk,
        { workflow, author: agent, body, remember },
        { cause: JSON.stringify([remember, body]) },
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      work.notice(`A learning of ${agent} is not remembered. ${error.message}`);
    }
  }
}
