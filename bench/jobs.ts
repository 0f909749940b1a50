import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";

const JOBS_A_RUN = 5;
const LABELS = 40;
const FIRST_START = Date.parse("2025-01-01T00:00:00Z");

const minute = (number: number) => new Date(FIRST_START + number * 60_000).toISOString();
const runId = (run: number) => `run-${run.toString(16).padStart(8, "0")}`;

function runFields(run: number) {
  return { workflow: `team/release-${run % LABELS}`, project: "shop", task: `bug-${run}` };
}

/** The file and the record of a finished job. Each needs the one before it in its run. */
export function finishedJob(number: number) {
  const run = Math.floor(number / JOBS_A_RUN);
  const step = number % JOBS_A_RUN;
  const root = runId(run);
  const usage = { input_tokens: 12_000, output_tokens: 900, cost_usd: 0.05 };

  const record = {
    schema: "deskmoot/job/v1",
    id: `${root}.step-${step}`,
    name: `step-${step}`,
    action: step % 2 === 0 ? "implement" : "review",
    agent: "claude",
    state: "done",
    root,
    ...runFields(run),
    needs: step === 0 ? [] : [`${root}.step-${step - 1}`],
    created_at: minute(number),
    prompt: [`Fix bug ${run}. ${"Keep the tests green and the change small. ".repeat(40)}`],
    attempts: [{ agent: "claude", started_at: minute(number), ended_at: minute(number + 1), usage }],
    result: { decision: "approved", summary: `Bug ${run} is fixed, and a test shows it.` },
  };
  return { file: `jobs/${root}/step-${step}.yaml`, record };
}

/** Adds `count` finished jobs to a Desk, in runs of five that are spread over forty labels. */
export function addFinishedJobs(desk: string, count: number): void {
  for (let run = 0; run < count / JOBS_A_RUN; run++) {
    const root = {
      schema: "deskmoot/root/v1",
      id: runId(run),
      flow: "ask",
      title: `Fix bug ${run}`,
      machine: "elsewhere",
      ...runFields(run),
      created_at: minute(run * JOBS_A_RUN),
      ended_at: minute((run + 1) * JOBS_A_RUN),
      end: { outcome: "done" },
      options: {},
    };
    mkdirSync(join(desk, "jobs", root.id), { recursive: true });
    writeFileSync(join(desk, "jobs", `${root.id}.yaml`), dump(root));
  }

  for (let number = 0; number < count; number++) {
    const { file, record } = finishedJob(number);
    writeFileSync(join(desk, file), dump(record));
  }
}
