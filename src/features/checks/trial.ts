import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../base/names.ts";
import { dataFolder } from "../../desk/locate.ts";
import { lackBehind, namesUnwrittenFile } from "../../ecosystems/diagnose.ts";
import type { Lack } from "../../ecosystems/ecosystem.ts";
import { projectFilesAt } from "../../ecosystems/project-files.ts";
import { describeExit, type FailedStep, runSteps } from "../../engine/programs/shell.ts";
import type { JobResult } from "../../engine/records/job-schema.ts";
import { requireSite, type Site } from "../../engine/records/run.ts";
import type { Work } from "../../engine/work.ts";
import type { CleanTree } from "../../engine/workspaces/clean-tree.ts";
import { bringPrebuilt } from "../../engine/workspaces/prebuilt.ts";
import { wasKilled } from "../../git/process.ts";
import { explainWithheld } from "../../process/sandbox/withheld.ts";
import { withLock } from "../../store/lock.ts";

/** Whether this setup and these checks have run on this machine before. */
export function wasTried(env: NodeJS.ProcessEnv, site: Site, checks: string[]): boolean {
  return existsSync(trialNote(env, site, checks));
}

function trialNote(
  env: NodeJS.ProcessEnv,
  { repository, folder, copy, setup }: Site,
  checks: string[],
): string {
  return join(
    dataFolder(env),
    "trials",
    digest(JSON.stringify([repository, folder, copy, setup, checks]), 16),
  );
}

/** Runs that begin together make one trial. */
export function unlessTried(
  work: Work,
  checks: string[],
  trial: () => Promise<JobResult<"check">>,
): Promise<JobResult<"check">> {
  const note = trialNote(work.env, requireSite(work.run), checks);
  const once = async (): Promise<JobResult<"check">> => {
    if (existsSync(note)) return { exit_status: 0, summary: "it has run here before" };

    const result = await trial();
    mkdirSync(dirname(note), { recursive: true });
    if (!result.obstacle) writeFileSync(note, "");
    return result;
  };
  return withLock(`${note}.lock`, once, work.signal);
}

/** Finds out whether the machine can run the checks at all. Tests that run and fail are no obstacle. */
export async function tryChecks(
  work: Work,
  { worktree, lease }: CleanTree,
  { commit, checks, failedSetup }: { commit: string; checks: string[]; failedSetup: FailedStep | undefined },
): Promise<JobResult<"check">> {
  const { repository, folder } = requireSite(work.run);
  const project = await projectFilesAt(repository, commit, folder);

  if (failedSetup) {
    if (!failedSetup.withheld && namesUnwrittenFile(failedSetup, project))
      return runnable("the setup has nothing to install yet");
    const lack = await lackBehind(failedSetup, project, work.env);
    return { ...obstacle("setup command", failedSetup, lack), problem: failedSetup.problem ?? "setup" };
  }

  let red: FailedStep | undefined;
  for (const check of checks) {
    await bringPrebuilt(work, worktree, check);
    const failed = await runSteps(work, "trial", [check], { cwd: worktree, holds: [lease] });
    const lack = failed && (await lackBehind(failed, project, work.env));
    // Red tests may well mention a withheld variable that they do not need.
    const wasKeptFrom = failed?.withheld && explainWithheld(dirname(failed.log), { complained: true });
    if (failed && (lack || failed.problem || wasKeptFrom)) return obstacle("check", failed, lack);
    red ??= failed;
  }
  const status = red ? red.exit_status : 0;
  return {
    ...runnable(red ? "it runs, and is red before any change" : "it runs and passes"),
    // Several checks share the trial's tree, so only a lone one ran as a check would.
    check_status: checks.length === 1 && !wasKilled(status) ? status : undefined,
  };
}

function runnable(summary: string): JobResult<"check"> {
  return { exit_status: 0, summary };
}

function obstacle(
  noun: string,
  { command, ...result }: FailedStep,
  lack: Lack | undefined,
): JobResult<"check"> {
  const message = [`The ${noun} \`${command}\` ${describeExit(result)} before any change.`, lack?.cause];
  return {
    ...result,
    obstacle: { code: "cannot-run", message: message.filter(Boolean).join(" "), hint: lack?.remedy ?? "" },
  };
}
