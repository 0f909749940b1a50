import { realpathSync } from "node:fs";
import { delimiter, join, sep } from "node:path";
import { findProgram } from "../../agents/installed.ts";
import { findAtddBunSettings } from "../../desk/atdd-bun-settings.ts";
import { readNote } from "../../git/layout.ts";
import { Refusal } from "../../store/refusal.ts";
import { commandEnvironment, type Environment } from "../environment.ts";
import { type Departure, runInWorktree } from "./departure.ts";

/** The command that starts ATDD Bun, if the repository uses it. The seat's own copy may be older, and never counts. */
export function findAtddBun(departure: Departure, primary: string): string[] | undefined {
  const env = awayFromSeat(departure);
  const inSeat = realpathSync(departure.seat.worktree) + sep;
  const firstOf = (paths: string[]): string | undefined =>
    paths.find((path) => findProgram(path, env) && !realpathSync(path).startsWith(inSeat));
  const onPath = (name: string): string | undefined =>
    firstOf((env.PATH ?? "").split(delimiter).flatMap((folder) => findProgram(name, { PATH: folder }) ?? []));

  const installed = firstOf([join(primary, "node_modules/.bin/atdd-bun")]);
  if (installed) return [installed];

  if (isAtddBunItself(primary)) {
    const bun = onPath("bun");
    if (bun) return [bun, join(primary, "src/cli.ts")];
    throw new Refusal("no-bun", `${primary} is ATDD Bun's own source, and there is no bun to run it.`, {
      hint: "Put bun on PATH, then repeat the command.",
    });
  }

  // It refuses every repository that has no settings for it.
  const global = findAtddBunSettings(primary) && onPath("atdd-bun");
  return global ? [global] : undefined;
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

function isAtddBunItself(checkout: string): boolean {
  try {
    return JSON.parse(readNote(checkout, "package.json")?.trim() ?? "{}").name === "@afokapu/atdd-bun";
  } catch {
    return false;
  }
}
