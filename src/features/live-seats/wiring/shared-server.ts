import { basename } from "node:path";
import { isWithin, realPath } from "../../../base/paths.ts";
import { Refusal } from "../../../base/refusal.ts";
import { findSeat } from "../../../desk/seats/seat.ts";
import { listProcesses } from "../../../process/table.ts";
import type { Store } from "../../../store/store.ts";

/**
 * Codex's background server starts the hooks and MCP servers of all its sessions, each with the variables of
 * the terminal that started that server. So there a seat counts only within its own worktree.
 */
export async function requireOwnSession(
  desk: Store,
  address: string,
  { cwd }: { cwd: string },
): Promise<void> {
  const worktree = findSeat(desk, address)?.worktree;
  if (worktree === undefined || isWithin(realPath(worktree), realPath(cwd))) return;
  if (!isUnderSharedServer()) return;

  const message = `Codex's background server was started as ${address}, but this session is not in that seat's worktree.`;
  throw new Refusal("no-seat", message, {
    hint: "To sit in a seat, use deskmoot seat launch, or start codex --no-daemon.",
  });
}

function isUnderSharedServer(): boolean {
  const unvisited = new Map(listProcesses().map((each) => [each.pid, each]));
  for (let above = unvisited.get(process.ppid); above; above = unvisited.get(above.parent)) {
    unvisited.delete(above.pid);
    const [program = "", ...args] = above.words();
    if (basename(program).startsWith("codex") && args.includes("app-server")) return true;
  }
  return false;
}
