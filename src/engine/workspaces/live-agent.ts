import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { ADAPTERS } from "../../agents/adapters.ts";
import { isWithin, realPath } from "../../base/paths.ts";
import { findPortfolio, type PortfolioEntry } from "../../desk/portfolio.ts";
import { findProject } from "../../desk/projects/project.ts";
import { findSeat, type Seat } from "../../desk/seats/seat.ts";
import { locateProcesses } from "../../process/table.ts";
import type { Store } from "../../store/store.ts";

type Launch = Pick<PortfolioEntry, "executable" | "args">;

const INTERPRETER = /^-?(node(js)?|bun|deno|python[\d.]*|ruby|perl|(ba|da|z|k|fi)?sh|env|npx|bunx|uvx?)$/;

/** Agents whose entry script, when it is not started through its link, has a name such as `cli.js`. */
const AGENT_PACKAGE =
  /\/(claude-code|codex|pi-coding-agent|gemini-cli|opencode-ai)\/(.*\/)?(cli|index)\.m?js$/;

/** Describes an agent that works in the worktree or, wherever it is, as the seat that is bound to it. */
export function findLiveAgent(desk: Store, address: string, worktree: string): string | undefined {
  const seat = findSeat(desk, address);
  const folder = existsSync(worktree) && !isShared(desk, seat, worktree) ? realpathSync(worktree) : undefined;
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
