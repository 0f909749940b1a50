import type { RunState } from "../../engine/control.ts";
import type { RunRow } from "../../engine/records/run.ts";

/** What a person types to take a run further, if it waits for one. */
export function nextCommand(run: RunRow, state: RunState): string | undefined {
  if (run.outside) return undefined;
  if (run.end?.hint) return run.end.hint;
  if (state === "queued") return "deskmoot worker --until-idle";

  const resume = `deskmoot resume ${run.id}`;
  if (state === "paused" && run.end?.needs_answer) return `${resume} answer "<your answer>"`;
  if (state === "paused" || state === "failed" || state === "interrupted") return resume;
  return state === "ready" && run.task ? `deskmoot task land ${run.project} ${run.task}` : undefined;
}
