import { Refusal } from "../../store/refusal.ts";
import { processState, wasKilled } from "../process/state.ts";
import { checkAhead } from "../queue/check-ahead.ts";
import { awaitShell, type ShellResult, startShell } from "../shell.ts";
import type { Outcome, Work } from "../work.ts";
import { leaseChecker, prepareChecker } from "../workspaces/checker.ts";

/** A red check is a result like any other. The job fails only if the command gave no verdict. */
export function checkCommit(work: Work): Promise<Outcome> {
  const { landing } = work.job;
  return landing ? checkAhead(work, landing, awaitVerdict) : awaitVerdict(work);
}

async function awaitVerdict(work: Work): Promise<Outcome> {
  const { command, place } = work.job;
  if (command === undefined || place?.kind !== "commit") {
    throw new Refusal("invalid-record", `Job ${work.job.id} names no command or no commit.`);
  }

  const result = (await adoptCheck(work)) ?? (await runCheck(work, command, place.commit));
  if (result) return { result };

  work.endAttempt({ failure: { kind: "died", message: "The check was killed." } });
  throw new Refusal("died", `\`${command}\` was killed before it ended.`);
}

/** The verdict of a check that outlived its runner. */
async function adoptCheck(work: Work): Promise<ShellResult | undefined> {
  if (!work.openAttempt) return undefined;

  const result = processState(work.folder) === "unstarted" ? undefined : await awaitShell(work, work.folder);
  // Whatever killed the runner may have killed the check too, which says nothing about the code.
  if (result && (result.problem || !wasKilled(result.exit_status))) return result;

  work.endAttempt({ failure: { kind: "interrupted", message: "The check was interrupted." } });
  return undefined;
}

async function runCheck(work: Work, command: string, commit: string): Promise<ShellResult | undefined> {
  const checker = await leaseChecker(work);
  try {
    const failedSetup = await prepareChecker(work, checker, commit);
    if (failedSetup) {
      const { exit_status, output, log } = failedSetup;
      return { exit_status, output, log, problem: "setup" };
    }

    work.activity("");
    work.beginAttempt();
    await startShell(work, work.folder, { command, cwd: checker.worktree, holds: [checker.lease] });
    return await awaitShell(work, work.folder);
  } finally {
    checker.lease.release();
  }
}
