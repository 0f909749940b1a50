import { Refusal } from "../../base/refusal.ts";
import { parseDuration } from "../../base/time.ts";
import { gitDirAt } from "../../git/layout.ts";
import { wasKilled } from "../../git/process.ts";
import { type Ending, FLOODED, followProcess } from "../../process/follow.ts";
import { explainWithheld, failureToConfine } from "../../process/sandbox/withheld.ts";
import { startProcess } from "../../process/start.ts";
import { outputTail, processState } from "../../process/state.ts";
import { trimOutput } from "../../process/trim.ts";
import { writeOut } from "../agent-jobs/prompt.ts";
import { DEFAULT_TIMEOUT } from "../limits.ts";
import { confine, sandboxRequestFor } from "../programs/confine.ts";
import {
  type Environment,
  portVariables,
  usersEnvironment,
  worktreeEnvironment,
} from "../programs/environment.ts";
import { lastLines } from "../programs/shell.ts";
import { printedAnswer } from "../records/answers.ts";
import type { Job } from "../records/job-schema.ts";
import type { Failure } from "../records/result.ts";
import type { Outcome, Work } from "../work.ts";
import { saveThrowawayWork } from "../workspaces/left-out.ts";
import { openWorkspace, refusedCommit, type Workspace } from "../workspaces/workspace.ts";

const QUOTED_BYTES = 2000;
const INTERRUPTED: Failure = { kind: "interrupted", message: "The command was interrupted." };

/** Runs the user's command until it exits 0, or its retries are spent. */
export async function runCommand(work: Work<Job<"run">>): Promise<Outcome<"run">> {
  // A command that outlived its runner holds the workspace, so it is heard out first.
  let succeeded = work.openAttempt !== undefined && (await adopt(work));

  const workspace = await openWorkspace(work);
  try {
    for (;;) {
      while (!succeeded) {
        await startAttempt(work, workspace);
        succeeded = settle(work, await follow(work));
      }

      const result = { ...printedAnswer(work), exit_status: 0, ...(await workspace.collect()) };
      const failure = refusedCommit(work.job, result);
      if (!failure) {
        await keepThrowawayWork(work, workspace.cwd);
        return { result };
      }
      work.endAttempt({ failure });
      succeeded = false;
    }
  } finally {
    await workspace.close();
  }
}

/** A command on a commit is a check of it, so what it changes does not flow on. */
async function keepThrowawayWork(work: Work, cwd: string): Promise<void> {
  const started = work.job.attempts.at(-1)?.started_at;
  if (work.job.place?.kind !== "commit" || !started || !gitDirAt(cwd)) return;

  const saved = await saveThrowawayWork(work.desk, cwd, Date.parse(started));
  if (saved)
    work.notice(`${saved.notice} A command's changes are committed only in a stage with \`type: code\`.`);
}

async function adopt(work: Work): Promise<boolean> {
  const ending = processState(work.folder) === "unstarted" ? undefined : await follow(work);
  // Whatever killed the runner may have killed the command too, which costs it no retry.
  if (ending && !wasCutShort(ending)) return settle(work, ending);

  work.endAttempt({ failure: INTERRUPTED });
  return false;
}

function wasCutShort(ending: Ending): boolean {
  return ending.how === "exited" ? wasKilled(ending.status) : ["died", "interrupted"].includes(ending.how);
}

async function startAttempt(work: Work<Job<"run">>, workspace: Workspace): Promise<void> {
  const { command, prompt = [], place, variables, timeout = DEFAULT_TIMEOUT } = work.job;

  requireAttemptLeft(work.job);

  const input = (await writeOut(work, prompt)).map(asLines).join("");
  await workspace.prepare();
  const isOnCode = place !== undefined && place.kind !== "folder";
  const env = isOnCode
    ? await worktreeEnvironment(work.env, work.run.site, workspace.cwd)
    : usersEnvironment(work.env);
  const ports = isOnCode ? await portVariables(work.env, workspace.cwd) : {};
  const ours = { ATDD_WORKFLOW_ROOT: work.desk.root, DESKMOOT_WORKFLOW: work.run.workflow };

  const all = { ...env, ...ports, PWD: workspace.cwd, ...ours, ...variables };
  const program = { argv: ["sh", "-c", command], env: definedIn(all) };

  work.beginAttempt();
  const sandboxRequest = sandboxRequestFor(work, {
    purpose: "stage",
    worktree: workspace.cwd,
    folder: work.folder,
  });
  startProcess({
    folder: work.folder,
    ...(isOnCode
      ? await confine(sandboxRequest, { ...program, keeps: Object.keys(variables ?? {}) })
      : program),
    cwd: workspace.cwd,
    input,
    timeoutMs: parseDuration(timeout),
    holds: workspace.holds,
    route: "piped",
  });
}

function definedIn(env: NodeJS.ProcessEnv): Environment {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  );
}

function requireAttemptLeft({ id, attempts, reopened, retry = 0 }: Job<"run">): void {
  const failures = attempts
    .slice(reopened?.after ?? 0)
    .flatMap(({ failure }) => (failure && failure.kind !== INTERRUPTED.kind ? [failure] : []));
  const last = failures.at(-1);
  if (last && failures.length > retry) {
    throw new Refusal(last.kind, last.message, { hint: `deskmoot job logs ${id}` });
  }
}

function asLines(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

async function follow(work: Work): Promise<Ending> {
  const ending = await followProcess(work.folder, { signal: work.signal });
  work.signal.throwIfAborted();
  return ending;
}

/** Whether the attempt succeeded. If not, it records why. */
function settle(work: Work, ending: Ending): boolean {
  if (ending.how === "exited" && ending.status === 0) return true;

  const unconfined = failureToConfine(work.folder);
  if (unconfined) {
    work.endAttempt({ failure: { kind: INTERRUPTED.kind, message: unconfined.message } });
    throw unconfined;
  }

  trimOutput(work.folder);
  const withheld = explainWithheld(work.folder);
  const said = (["stdout", "stderr"] as const)
    .map((stream) => lastLines(outputTail(work.folder, stream, QUOTED_BYTES), 6))
    .filter(Boolean);
  const message = `The command ${describeEnding(ending, work.job)}${withheld ? ` (${withheld})` : ""}${said.length > 0 ? ":" : "."}`;
  const kind = ending.how === "exited" ? "error" : ending.how;
  work.endAttempt({ failure: { kind, message: [message, ...said].join("\n") } });
  return false;
}

function describeEnding(ending: Ending, { timeout = DEFAULT_TIMEOUT }: Job): string {
  if (ending.how === "exited") return `exited ${ending.status}`;
  if (ending.how === "timeout") return `did not finish within ${timeout}`;
  return ending.how === "flooded" ? FLOODED : "was killed";
}
