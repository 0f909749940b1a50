import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { randomHex } from "../../base/names.ts";
import { Refusal } from "../../base/refusal.ts";
import { firstFew, short } from "../../base/wording.ts";
import { readProject } from "../../desk/projects/project.ts";
import { readSeat, type Seat } from "../../desk/seats/seat.ts";
import { criterionToProve, openCommand, proveCriterion } from "../../desk/tasks/rules.ts";
import { readTask, type Task, taskName, updateTask } from "../../desk/tasks/task.ts";
import { rememberTaskSecrets } from "../../engine/known-secrets.ts";
import { confine } from "../../engine/programs/confine.ts";
import { portVariables, worktreeEnvironment } from "../../engine/programs/environment.ts";
import {
  awaitShell,
  describeExit,
  lastLines,
  lostRefusal,
  type ShellResult,
} from "../../engine/programs/shell.ts";
import { runIdOf } from "../../engine/records/job.ts";
import { findRun } from "../../engine/records/run.ts";
import type { Work } from "../../engine/work.ts";
import { loosePaths } from "../../engine/workspaces/prepared.ts";
import { resolveCommit } from "../../git/repository.ts";
import type { SandboxRequest } from "../../process/sandbox/rules.ts";
import { startProcess } from "../../process/start.ts";
import type { Store } from "../../store/store.ts";

interface ProofRequest extends Pick<Task, "project" | "id"> {
  actor: string;
  item: number;
  command: string;
  timeoutMs: number;
}

type Surroundings = Pick<Work, "env" | "signal">;

/** Proves a criterion by a command that passes on the commit in the assignee's worktree. */
export async function proveByRunning(
  desk: Store,
  request: ProofRequest,
  around: Surroundings,
): Promise<Task> {
  const { project, id, actor, item, command } = request;
  const criterion = criterionToProve(readTask(desk, project, id), actor, item);
  const seat = readSeat(desk, actor);

  const commit = await cleanHead(seat, "so a command there would prove no commit");
  rememberTaskSecrets(desk, request, around.env);
  const { exit_status, log } = await runGreen(desk, request, seat, around);
  if ((await cleanHead(seat, "which appeared while the command ran")) !== commit) {
    throw new Refusal("moved", `${seat.worktree} left ${short(commit)} while the command ran.`, {
      hint: "Repeat it once the work is committed.",
    });
  }

  return updateTask(desk, project, id, (task) => {
    if (criterionToProve(task, actor, item).text !== criterion.text) {
      throw new Refusal("amended", `Criterion ${item} of ${taskName(task)} changed while the command ran.`, {
        hint: openCommand(task),
      });
    }
    const proof = `\`${command}\` exited ${exit_status} on ${commit}`;
    return proveCriterion(task, actor, item, proof, { command, commit, exit_status, log });
  });
}

async function cleanHead({ address, worktree }: Seat, consequence: string): Promise<string> {
  const head = existsSync(worktree) ? await resolveCommit(worktree, "HEAD") : undefined;
  if (!head) {
    throw new Refusal(
      "no-worktree",
      `${worktree}, the worktree of ${address}, is missing or has no commit.`,
      { hint: "Restore it, or give a reference with --proof." },
    );
  }

  const loose = await loosePaths(worktree);
  if (loose.length === 0) return head;
  const message = `${worktree} holds uncommitted changes, ${consequence}: ${firstFew(loose)}.`;
  throw new Refusal("uncommitted", message, {
    hint: "Commit, remove or ignore them, and repeat this command.",
  });
}

async function runGreen(
  desk: Store,
  { project, command, timeoutMs }: ProofRequest,
  { worktree }: Seat,
  { env, signal }: Surroundings,
): Promise<ShellResult> {
  const { repository } = readProject(desk, project);
  const elsewhere =
    repository && repository !== worktree
      ? { repository, checkout: repository, worktrees: dirname(worktree), copy: [], setup: [], teardown: [] }
      : undefined;
  const folder = desk.local("proofs", randomHex(12));
  const program = {
    argv: ["sh", "-c", command],
    env: {
      ...(await worktreeEnvironment(env, elsewhere, worktree)),
      ...(await portVariables(env, worktree)),
    },
  };

  // A job's request is carried out from outside its sandbox, and must be no way out of it.
  const job = env.DESKMOOT_JOB;
  const site = (job ? findRun(desk, runIdOf(job))?.site : undefined) ?? elsewhere;
  const confinee: SandboxRequest = {
    desk,
    env,
    project,
    site,
    purpose: "check",
    side: "writer",
    worktree,
    folder,
  };
  startProcess({
    folder,
    ...(job ? await confine(confinee, program) : program),
    cwd: worktree,
    timeoutMs,
    route: "merged",
  });

  const result = await awaitShell({ signal }, folder);
  if (!result) throw lostRefusal(folder, `\`${command}\` was killed, so it proves nothing.`);
  if (result.exit_status === 0) return result;

  const message = `\`${command}\` ${describeExit(result)}, so it proves nothing.\n${lastLines(result.output)}`;
  throw new Refusal("red-check", message.trimEnd(), { hint: `All its output is in ${result.log}` });
}
