import { spawnSync } from "node:child_process";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../src/base/refusal.ts";
import { namesIn } from "../../src/store/files.ts";
import { appendEntry } from "../ledger.ts";
import { worktreesOf } from "../world.ts";
import type { Blow, Fault } from "./fault.ts";

const MOST_SWEEPS = 100;

/** The target may vanish, or be taken, just as the fault strikes. */
function unlessOvertaken(target: string, strike: () => void): Blow | undefined {
  try {
    strike();
    return { target };
  } catch (error) {
    if (["ENOENT", "EEXIST", "ENOSPC"].includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}

const deletedWorktree: Fault = {
  name: "deleted worktree",
  weight: 1,
  strike(world, dice) {
    const names = namesIn(worktreesOf(world));
    if (names.length === 0) return undefined;

    const folder = join(worktreesOf(world), dice.pick(names));
    const trash = join(world.root, "trash");
    return unlessOvertaken(folder, () => {
      appendEntry(world.ledger, { event: "deleted", folder });
      renameSync(folder, trash);
      // A program at work there may still add files.
      for (let tries = 0; existsSync(trash) && tries < MOST_SWEEPS; tries++) spawnSync("rm", ["-rf", trash]);
    });
  },
};

/** The lock stays until Deskmoot removes it, or says to. */
function staleLock(name: string, locked: (within: (folder: string) => string[]) => string[]): Fault {
  return {
    name,
    weight: 1,
    strike(world, dice) {
      const gitDir = join(world.repository.path, ".git");
      const within = (folder: string): string[] =>
        namesIn(join(gitDir, folder)).flatMap((each) => (each.endsWith(".lock") ? [] : join(folder, each)));

      const file = join(gitDir, `${dice.pick(locked(within))}.lock`);
      return unlessOvertaken(file, () => writeFileSync(file, "", { flag: "wx" }));
    },
  };
}

export const GIT_FAULTS = [
  deletedWorktree,
  staleLock("stale index.lock", (within) => ["index", ...within("worktrees").map((each) => `${each}/index`)]),
  staleLock("stale lock on a ref", (within) => [
    "HEAD",
    "packed-refs",
    "refs/heads/main",
    ...within("refs/heads/delivery").slice(-3),
  ]),
];
