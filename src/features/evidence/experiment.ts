import { dirname } from "node:path";
import { composeCommit } from "../../ecosystems/suite/compose.ts";
import { readTestOutput } from "../../ecosystems/suite/output.ts";
import type { ShellResult } from "../../engine/programs/shell.ts";
import type { Job, JobResult } from "../../engine/records/job-schema.ts";
import { requireSite } from "../../engine/records/run.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import { outputTail } from "../../process/state.ts";
import { runInCleanTree } from "../checks/check.ts";

const READ_BYTES = 1024 * 1024;
const MOST_FAILURES = 50;

/** Runs a check on the code of one commit with the tests of another. Red tests are a result like any other. */
export async function runExperiment(work: Work<Job<"experiment">>): Promise<Outcome<"experiment">> {
  const { repository, folder } = requireSite(work.run);
  const { place, suite, checks, with_harness: withHarness } = work.job;
  const { commit: code, base } = place;

  const commit =
    code === suite
      ? code
      : await composeCommit(repository, { code, suite, base, checks, folder, withHarness });
  const ended = await runInCleanTree(work, commit);
  return { result: { ...readOutcome(ended), output: ended.output, log: ended.log } };
}

function readOutcome({
  exit_status,
  problem,
  log,
}: ShellResult): Pick<JobResult<"experiment">, "tests" | "failures"> {
  if (problem) return { tests: "not run", failures: [] };

  const read = readTestOutput(outputTail(dirname(log), "stdout", READ_BYTES), exit_status);
  const failures = exit_status === 0 ? [] : read.failures.slice(0, MOST_FAILURES);
  if (!read.built) return { tests: "not built", failures };
  if (read.ranNone) return { tests: "none ran", failures };
  return { tests: exit_status === 0 ? "passed" : "failed", failures };
}
