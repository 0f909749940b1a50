import { commandLine, shellWord } from "../../base/shell-word.ts";
import { readLimits, takeSlot } from "../../engine/limits.ts";
import {
  awaitShell,
  type FailedStep,
  lostRefusal,
  type ShellResult,
  startShell,
} from "../../engine/programs/shell.ts";
import type { Job, JobResult } from "../../engine/records/job-schema.ts";
import type { Outcome, Work } from "../../engine/work.ts";
import {
  type CleanTree,
  checkOutAfresh,
  clearCleanTree,
  leaseCleanTree,
  setUp,
} from "../../engine/workspaces/clean-tree.ts";
import { bringPrebuilt } from "../../engine/workspaces/prebuilt.ts";
import { wasKilled } from "../../git/process.ts";
import { failureToConfine } from "../../process/sandbox/withheld.ts";
import { processState } from "../../process/state.ts";
import type { Lock } from "../../store/lock.ts";
import { checkAhead } from "../landing/queue/check-ahead.ts";
import { tryChecks, unlessTried } from "./trial.ts";

type CheckWork = Work<Job<"check">>;
type CommandWork = Work<Job & { command: string; setup?: string[] | undefined }>;

const MOST_DEATHS = 2;

/** A red check is a result like any other. The job fails only if the command gave no verdict. */
export function checkCommit(work: CheckWork): Promise<Outcome<"check">> {
  const { landing } = work.job;
  return landing ? checkAhead(work, landing, awaitVerdict) : awaitVerdict(work);
}

async function awaitVerdict(work: CheckWork): Promise<Outcome<"check">> {
  const { place, trial: checks } = work.job;

  const { commit } = place;
  if (checks) {
    const trial = (): Promise<JobResult<"check">> =>
      inCleanTree(work, commit, (tree, failedSetup) =>
        tryChecks(work, tree, { commit, checks, failedSetup }),
      );
    return { result: await unlessTried(work, checks, trial) };
  }
  return { result: await runInCleanTree(work, commit) };
}

/** Runs the job's command on that commit, or takes over one that an earlier runner started. */
export async function runInCleanTree(work: CommandWork, commit: string): Promise<ShellResult> {
  const { command } = work.job;
  const result = (await adoptCheck(work)) ?? (await runCheck(work, command, commit));
  if (result && !deservesAnotherGo(work, result)) return result;

  const lost = lostRefusal(work.folder, `\`${command}\` was killed before it ended.`);
  work.endAttempt({
    failure: { kind: "died", message: failureToConfine(work.folder)?.message ?? "The check was killed." },
  });
  throw lost;
}

/** A check that is killed time and again, as for want of memory, is red after all. */
function deservesAnotherGo({ job }: Work, { problem, exit_status }: ShellResult): boolean {
  const deaths = job.attempts.filter(({ failure }) => failure?.kind === "died").length;
  return !problem && wasKilled(exit_status) && deaths < MOST_DEATHS;
}

/** Many a check passes when it finds no files, so one whose worktree was deleted counts as killed. */
function voidWithoutWorktree(command: string, worktree: string): string {
  const check = commandLine("sh", "-c", command);
  return `trap : HUP INT QUIT TERM; ${check}; set -- $?; [ -e ${shellWord(`${worktree}/.git`)} ] || exit 137; exit $1`;
}

/** The verdict of a check that outlived its runner. */
async function adoptCheck(work: Work): Promise<ShellResult | undefined> {
  if (!work.openAttempt) return undefined;

  const result = processState(work.folder) === "unstarted" ? undefined : await awaitShell(work, work.folder);
  await clearLeftovers(work);
  // Whatever killed the runner may have killed the check too, which says nothing about the code.
  if (result && (result.problem || !wasKilled(result.exit_status))) return result;

  work.endAttempt({ failure: { kind: "interrupted", message: "The check was interrupted." } });
  return undefined;
}

/** An install can fail by chance, which says nothing about the code. So a failed one is made once more, afresh. */
async function runCheck(
  work: CommandWork,
  command: string,
  commit: string,
): Promise<ShellResult | undefined> {
  let mayBeChance = false;
  const check = (): Promise<ShellResult | undefined> =>
    inCleanTree(work, commit, async ({ worktree, lease }, failedSetup, slot) => {
      if (failedSetup) {
        mayBeChance = failedSetup.problem === undefined;
        const { command: _command, ...said } = failedSetup;
        return { ...said, problem: "setup" };
      }

      await bringPrebuilt(work, worktree, command);
      work.activity("");
      work.beginAttempt();
      const place = { cwd: worktree, holds: [lease, slot] };
      await startShell(work, work.folder, { command: voidWithoutWorktree(command, worktree), ...place });
      return awaitShell(work, work.folder);
    });

  const result = await check();
  return mayBeChance ? check() : result;
}

/** Waits until this machine has room for a check, and lends `use` a tree that is set up for it alone. */
async function inCleanTree<T>(
  work: CommandWork,
  commit: string,
  use: (tree: CleanTree, failedSetup: FailedStep | undefined, slot: Lock) => Promise<T>,
): Promise<T> {
  const size = readLimits(work.desk).checks;
  const slot = await takeSlot(work, { name: "check", size, reason: "waiting for another check to end" });
  let tree: CleanTree | undefined;
  try {
    const { setup, action } = work.job;
    // The spare tree was made for the branch's own check.
    const spare = setup || action !== "check" ? undefined : await work.spare?.take(work, commit);
    tree = spare ?? (await leaseCleanTree(work));
    if (!spare) await checkOutAfresh(work, tree, commit);
    return await use(tree, await setUp(work, tree, setup ?? spare?.setup), slot.lock);
  } finally {
    await (tree ? clearCleanTree(work, tree) : Promise.resolve()).finally(() => {
      tree?.lease.release();
      slot.lock.release();
    });
  }
}

/** An earlier runner's check ran in the job's own tree or in the run's spare one. */
async function clearLeftovers(work: Work): Promise<void> {
  for (const tree of [await leaseCleanTree(work), work.spare?.leftover()]) {
    if (tree) await clearCleanTree(work, tree).finally(() => tree.lease.release());
  }
}
