import { existsSync } from "node:fs";
import { basename } from "node:path";
import { ADAPTERS } from "../../agents/adapters.ts";
import { digest } from "../../base/names.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { findPortfolio, type PortfolioEntry } from "../../desk/portfolio.ts";
import { findProject } from "../../desk/projects/project.ts";
import { findSeat, type Seat } from "../../desk/seats/seat.ts";
import { listTasks, type TaskRow, taskName } from "../../desk/tasks/task.ts";
import { locateProcesses } from "../../process/table.ts";
import { acquireLock, type Lock, withLock } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { requireIdle } from "../runs/state.ts";
import type { Work } from "../work.ts";

/** One writer at a time. An agent inherits the lease, so it lasts as long as that agent does. */
export function leaseWorktree(desk: Store, worktree: string, signal: AbortSignal): Promise<Lock> {
  return acquireLock(worktreeLockFile(desk, worktree), signal);
}

export function worktreeLockFile(desk: Store, worktree: string): string {
  return desk.local("locks", "worktrees", `${digest(worktree, 16)}.lock`);
}

export function withLease<T>(
  { desk, signal }: Work,
  worktree: string,
  use: (lease: Lock) => Promise<T>,
): Promise<T> {
  return withLock(worktreeLockFile(desk, worktree), use, signal);
}

/** A seat and the worktree that a run would write in for it. */
interface Workplace {
  claim: { assignee: string };
  place: { worktree: string };
}

type Asker = Pick<Context, "env" | "registry">;

/** Calls `begin` if nobody is at work in the seat. Of two runs that ask at once, the second sees the first. */
export function inVacantWorktree<R>(
  context: Asker,
  desk: Store,
  { task, isDraft }: { task: TaskRow; isDraft?: boolean },
  { claim, place }: Workplace,
  begin: () => Promise<R>,
): Promise<R> {
  if (isDraft && !existsSync(place.worktree)) return begin();

  return withLock(seatLockFile(desk, claim.assignee), async () => {
    for (const other of listTasks(desk, task.project).rows) {
      if (other.assignee === claim.assignee) requireIdle(desk, other);
    }

    await requireNoLiveAgent(context, desk, { claim, place }, `deskmoot run --task ${taskName(task)}`);
    return begin();
  });
}

/** Held by whoever is about to put an agent to work in the seat. */
export function seatLockFile(desk: Store, address: string): string {
  return desk.local("locks", "seats", `${digest(address, 16)}.lock`);
}

export async function requireNoLiveAgent(
  context: Asker,
  desk: Store,
  { claim, place }: Workplace,
  command: string,
): Promise<void> {
  const agent = await findOccupant(context, desk, { address: claim.assignee, worktree: place.worktree });
  if (!agent) return;

  const message = `${agent} is at work for ${claim.assignee}, so no run may write in ${place.worktree}.`;
  throw new Refusal("live-agent", message, {
    hint: `Let that agent do the task, or end it and repeat: ${command}`,
  });
}

/** Describes an agent among this machine's processes or, failing that, one that a feature finds in the seat. */
export async function findOccupant(
  { env, registry }: Asker,
  desk: Store,
  { address, worktree }: { address: string; worktree: string },
): Promise<string | undefined> {
  let agent = findLiveAgent(desk, address, worktree);
  for (const { findAgent } of registry) agent ??= await (await findAgent?.())?.(desk, address, env);
  return agent;
}

type Launch = Pick<PortfolioEntry, "executable" | "args">;

const INTERPRETER = /^-?(node(js)?|bun|deno|python[\d.]*|ruby|perl|(ba|da|z|k|fi)?sh|env|npx|bunx|uvx?)$/;

/** Agents whose entry script, when it is not started through its link, has a name such as `cli.js`. */
const AGENT_PACKAGE =
  /\/(claude-code|codex|pi-coding-agent|gemini-cli|opencode-ai)\/(.*\/)?(cli|index)\.m?js$/;

/** Describes an agent that works in the worktree or, wherever it is, as the seat that is bound to it. */
export function findLiveAgent(desk: Store, address: string, worktree: string): string | undefined {
  const seat = findSeat(desk, address);
  const folder = existsSync(worktree) && !isShared(desk, seat, worktree) ? realPath(worktree) : undefined;
  // Another Desk may have a seat of the same address.
  const identity = [`ATDD_WORKFLOW_SEAT=${address}`, `ATDD_WORKFLOW_ROOT=${desk.root}`];
  const present = locateProcesses().filter(
    ({ cwd, hasVariable }) =>
      (folder !== undefined && isWithin(folder, cwd)) ||
      (seat?.runtime !== undefined && identity.every(hasVariable)),
  );

  const launches: Launch[] = [
    ...Object.values(ADAPTERS).flatMap(({ program }) => (program ? { executable: program.name } : [])),
    ...(findPortfolio(desk)?.models ?? []),
    ...(seat?.agent ? [{ executable: seat.agent }] : []),
  ];
  for (const { pid, argv } of present) {
    const name = agentName(argv, launches);
    if (name) return `${name} (process ${pid})`;
  }
  return undefined;
}

/** A task's reviewer works beside its driver, and all who lead a project may sit in its primary checkout. */
function isShared(desk: Store, seat: Seat | undefined, worktree: string): boolean {
  if (!seat || seat.role === "driver") return false;
  const primary = findProject(desk, seat.project)?.repository;
  return seat.reviews !== undefined || (primary !== undefined && realPath(primary) === realPath(worktree));
}

/** The agent that a command line runs. A shell or an editor is none, even with a file of that name open. */
export function agentName([executable = "", ...args]: string[], launches: Launch[]): string | undefined {
  const program = programOf({ executable, args });
  if (!program) return undefined;

  const name = stemOf(program);
  const isKnown = launches.some((launch) => stemOf(programOf(launch) ?? "") === name);
  return AGENT_PACKAGE.exec(program)?.[1] ?? (name && isKnown ? name : undefined);
}

/** For an interpreter, its script. */
function programOf({ executable, args = [] }: Launch): string | undefined {
  if (!INTERPRETER.test(basename(executable))) return executable;
  return args.find((word) => !word.startsWith("-"));
}

function stemOf(program: string): string {
  return basename(program).replace(/^\.|\.(m?js|exe)$/g, "");
}
