import { Refusal } from "../../base/refusal.ts";
import { wholeAnswer } from "../../engine/records/answers.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import type { Run } from "../../engine/records/run.ts";
import type { RunReport } from "../../engine/report.ts";
import type { Store } from "../../store/store.ts";

/** The last agent's answer, once the run is done. `jobs` are oldest first. */
export function finalAnswer(desk: Store, run: Run, jobs: Job[]): { job?: string; answer?: string } {
  const last = run.end?.outcome === "done" ? jobs.at(-1) : undefined;
  return { job: last?.id, answer: last && wholeAnswer(desk, last) };
}

/** A run without an answer is refused, so that nothing but an answer reaches the next program of a pipe. */
export function requireAnswer(report: RunReport, given: { detach: boolean }): RunReport {
  const { outcome, reason, hint, root } = report;
  if (outcome === "done" || (given.detach && outcome !== "failed")) return report;
  throw new Refusal(outcome === "failed" ? "no-answer" : outcome, reason ?? `Run ${root} is ${outcome}.`, {
    hint,
  });
}

export function answerOrRun({ answer, root }: RunReport): string {
  return answer ?? root;
}
