import type { RootState } from "../../engine/control.ts";
import type { RootRow } from "../../engine/records/run.ts";

/** What a person types to take a run further, if it waits for one. */
export function nextCommand(root: RootRow, state: RootState): string | undefined {
  if (root.outside) return undefined;
  if (root.end?.hint) return root.end.hint;
  if (state === "queued") return "deskmoot worker --until-idle";

  const resume = `deskmoot resume ${root.id}`;
  if (state === "paused" && root.end?.needs_answer) return `${resume} answer "<your answer>"`;
  if (state === "paused" || state === "failed" || state === "interrupted") return resume;
  return state === "ready" && root.task ? `deskmoot task land ${root.project} ${root.task}` : undefined;
}
