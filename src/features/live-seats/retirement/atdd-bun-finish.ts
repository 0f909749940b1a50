import { realpathSync } from "node:fs";
import { Refusal } from "../../../base/refusal.ts";
import { findAtddBunSettings } from "../../../desk/projects/atdd-bun.ts";
import { commandEnvironment, type Environment } from "../../../engine/programs/environment.ts";
import { type Departure, runInWorktree } from "../../../engine/programs/seat-teardown.ts";
import { findAtddBun } from "../../../integrations/atdd-bun/program.ts";

/** The command that starts ATDD Bun, if the repository uses it. The seat's own copy may be older, and never counts. */
export function findFinisher(departure: Departure, primary: string): string[] | undefined {
  const hasSettings = findAtddBunSettings(primary) !== undefined;
  return findAtddBun({
    primary,
    seats: [departure.seat.worktree],
    env: awayFromSeat(departure),
    hasSettings,
  });
}

/** Gives ATDD Bun's account of what it did. */
export async function finishWorktree(departure: Departure, program: string[]): Promise<string> {
  const argv = [...program, "worktree", "finish", "--delete-branch"];
  const { stdout, stderr, failure } = await runInWorktree(departure, { argv, env: awayFromSeat(departure) });
  if (!failure) return stdout || "ATDD Bun finished the worktree.";

  throw new Refusal("finish-refused", `\`atdd-bun worktree finish\` ${failure}: ${stderr || stdout}`, {
    hint: "Remove the cause that ATDD Bun names, then repeat the command.",
  });
}

function awayFromSeat({ env, seat }: Departure): Environment {
  return commandEnvironment(env, { repository: seat.worktree, checkout: realpathSync(seat.worktree) });
}
