import { now, randomHex } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import type { Store } from "../../store/store.ts";
import { requireOwn, type Steering, updateRun } from "../records/run.ts";
import { isHalted } from "./state.ts";

/**
 * Leaves a person's words for the drivers of an open run, from any process. Each one at work takes them up within
 * seconds, and one that starts later has them in its prompt. Refuses with `ended` once nothing can resume the run.
 * `more` is kept with the words, for the run's flow.
 */
export function steerRun(desk: Store, runId: string, text: string, more: object = {}): Steering {
  if (!text.trim()) {
    throw new Refusal("empty", "The feedback is empty.", { hint: "Say what the driver should do." });
  }

  const words = { ...more, id: randomHex(8), text, at: now() };
  updateRun(desk, runId, (run) => {
    requireOwn(desk, run);
    if (run.end && !isHalted(run)) {
      throw new Refusal("ended", `Run ${runId} is no longer at work, so no driver would hear that.`, {
        hint: `deskmoot job show ${runId}`,
      });
    }
    return { ...run, steering: [...(run.steering ?? []), words] };
  });
  return words;
}
