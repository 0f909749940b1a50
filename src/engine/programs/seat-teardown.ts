import { rmSync } from "node:fs";
import { randomHex } from "../../base/names.ts";
import { parseDuration } from "../../base/time.ts";
import type { Policy, Project } from "../../desk/projects/project.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import type { TaskRow } from "../../desk/tasks/task.ts";
import { commandFor } from "../../ecosystems/shell-text.ts";
import type { Repository } from "../../git/repository.ts";
import { followProcess } from "../../process/follow.ts";
import type { SandboxRequest } from "../../process/sandbox/rules.ts";
import { explainWithheld } from "../../process/sandbox/withheld.ts";
import { type ProcessRequest, startProcess } from "../../process/start.ts";
import { outputTail } from "../../process/state.ts";
import type { Lock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { DEFAULT_TIMEOUT } from "../limits.ts";
import { confine } from "./confine.ts";
import { commandEnvironment, portVariables } from "./environment.ts";
import { describeExit, lastLines } from "./shell.ts";

const KEPT_OUTPUT_BYTES = 4000;

/** A seat that is giving up its worktree. */
export interface Departure {
  desk: Store;
  project: Project;
  seat: Seat;
  tasks: TaskRow[];
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** Programs inherit these, so a repeat of a killed command waits for what that one started. */
  holds: Lock[];
  warn(text: string): void;
  /** Called at the last moment. If it throws, nothing is removed. */
  guard(): void;
}

type Leaving = Pick<Departure, "desk" | "project" | "env" | "signal" | "holds" | "warn"> & {
  seat: Pick<Seat, "worktree">;
};

/** The teardown of the last task that has its own, else the project's, as commands for the worktree's top. */
export function teardownOf(project: Policy, tasks: { run?: Policy }[] = []): string[] {
  const { folder = project.folder ?? "", teardown = [] } =
    tasks.findLast(({ run }) => run?.teardown)?.run ?? project;
  return teardown.map((command) => commandFor(folder, "", command));
}

/** As after a landing, a command that fails is reported and keeps nothing. */
export async function runSeatTeardown(
  leaving: Leaving,
  { primary, checkout }: Repository,
  commands: string[],
): Promise<void> {
  const {
    desk,
    project,
    seat: { worktree },
  } = leaving;
  const worktrees = project.worktree_root ?? worktree;
  const site = { repository: primary, checkout, worktrees, copy: [], setup: [], teardown: commands };

  for (const command of commands) {
    const folder = processFolder(desk);
    const sandboxRequest: SandboxRequest = {
      desk,
      env: leaving.env,
      project: project.project,
      site,
      purpose: "teardown",
      side: "writer",
      worktree,
      folder,
    };
    const env = {
      ...commandEnvironment(leaving.env, { repository: primary, checkout }),
      ...(await portVariables(leaving.env, leaving.seat.worktree)),
    };
    const { failure, stdout } = await runInWorktree(
      leaving,
      {
        ...(await confine(sandboxRequest, { argv: ["sh", "-c", command], env })),
        route: "merged",
      },
      folder,
    );
    if (!failure) continue;
    leaving.warn(`The teardown \`${command}\` ${failure}.\n${lastLines(stdout)}`.trimEnd());
    return;
  }
}

function processFolder(desk: Store): string {
  return desk.local("retiring", randomHex(12));
}

/** Runs a program in the seat's worktree. `failure` completes a sentence that begins with its name. */
export async function runInWorktree(
  { desk, seat, signal, holds }: Leaving,
  request: Pick<ProcessRequest, "argv" | "env" | "route">,
  folder = processFolder(desk),
): Promise<{ stdout: string; stderr: string; failure?: string }> {
  startProcess({ ...request, folder, cwd: seat.worktree, holds, timeoutMs: parseDuration(DEFAULT_TIMEOUT) });

  const ending = await followProcess(folder, { signal });
  const stdout = outputTail(folder, "stdout", KEPT_OUTPUT_BYTES).trim();
  const stderr = outputTail(folder, "stderr", KEPT_OUTPUT_BYTES).trim();
  const withheld = explainWithheld(folder);
  rmSync(folder, { recursive: true, force: true });
  signal.throwIfAborted();

  if (ending.how !== "exited") return { stdout, stderr, failure: `did not finish (${ending.how})` };
  return {
    stdout,
    stderr,
    failure: ending.status === 0 ? undefined : describeExit({ exit_status: ending.status, withheld }),
  };
}
