import { wasKilled } from "../../git/process.ts";
import { Refusal } from "../../store/refusal.ts";
import type { Outcome, Work } from "../engine/work.ts";
import { checkAhead } from "../merge-queue/check-ahead.ts";
import { awaitShell, KILLED_HINT, type ShellResult, startShell } from "../process/shell.ts";
import { processState } from "../process/state.ts";
import { incompleteJob } from "../records/job.ts";
import { leaseChecker, prepareChecker } from "../workspaces/checker.ts";

const MOST_DEATHS = 2;

/** A red check is a result like any other. The job fails only if the command gave no verdict. */
export function checkCommit(work: Work): Promise<Outcome> {
  const { landing } = work.job;
  return landing ? checkAhead(work, landing, awaitVerdict) : awaitVerdict(work);
}

async function awaitVerdict(work: Work): Promise<Outcome> {
  const { command, place } = work.job;
  if (command === undefined || place?.kind !== "commit") {
    throw incompleteJob(work.job, "command or no commit");
  }

  const result = (await adoptCheck(work)) ?? (await runCheck(work, command, place.commit));
  if (result && !deservesAnotherGo(work, result)) return { result };

  work.endAttempt({ failure: { kind: "died", message: "The check was killed." } });
  throw new Refusal("died", `\`${command}\` was killed before it ended.`, { hint: KILLED_HINT });
}

/** A check that is killed time and again, as for want of memory, is red after all. */
function deservesAnotherGo({ job }: Work, { problem, exit_status }: ShellResult): boolean {
  const deaths = job.attempts.filter(({ failure }) => failure?.kind === "died").length;
  return !problem && wasKilled(exit_status) && deaths < MOST_DEATHS;
}

/** Many a check passes when it finds no files, so one whose worktree was deleted counts as killed. */
function voidWithoutWorktree(command: string): string {
  const check = `sh -c '${command.replaceAll("'", "'\\''")}'`;
  return `trap : HUP INT QUIT TERM; ${check}; set -- $?; [ -e "$PWD/.git" ] || exit 137; exit $1`;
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
    const place = { cwd: checker.worktree, holds: [checker.lease] };
    await startShell(work, work.folder, { command: voidWithoutWorktree(command), ...place });
    return await awaitShell(work, work.folder);
  } finally {
    checker.lease.release();
  }
}
