import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { filesAt } from "../../src/features/gc/leftovers.ts";
import { namesIn } from "../../src/store/files.ts";
import { isLocked } from "../../src/store/lock.ts";
import { type Entry, readLedger } from "../ledger.ts";
import type { User } from "../user.ts";
import { CHECK, UNSAVED, type World, worktreesOf } from "../world.ts";

/** All that the promises are judged by, as plain data. Records are texts, by their paths in the Desk. */
export interface Evidence extends Pick<User, "saved" | "unsure" | "mishaps" | "mailRead"> {
  records: Record<string, string>;
  /** Each job's record as it was when first seen done. */
  seenDone: Record<string, string>;
  ledger: Entry[];
  /** The task that each landing on the target names. */
  landings: string[];
  /** Every commit that the target has pointed at. */
  tips: { commit: string; passes: boolean }[];
  /** `<job> attempt <n>` for each line of agents' work on the target or on a workflow's branch. */
  delivered: string[];
  checkout: { before: string; after: string };
  /** What `status` and `doctor` still complain of. */
  complaints: string[];
  leftovers: string[];
}

function recordFiles(folder: string): string[] {
  return filesAt(folder).flatMap(({ path }) => (/\/[^./][^/]*\.yaml$/.test(path) ? path : []));
}

export function noteDoneJobs({ desk }: World, seenDone: Evidence["seenDone"]): void {
  for (const file of recordFiles(join(desk, "jobs"))) {
    const name = relative(desk, file);
    const text = seenDone[name] ?? readFileSync(file, "utf8");
    if (/^state: done$/m.test(text)) seenDone[name] = text;
  }
}

export async function gatherEvidence(
  world: World,
  user: User,
  seenDone: Evidence["seenDone"],
): Promise<Evidence> {
  const lines = (...args: string[]): string[] =>
    world.repository
      .git(...args)
      .split("\n")
      .filter(Boolean);
  const files = recordFiles(world.desk).filter((file) => !file.includes("/.deskmoot/"));
  const tips = new Set([
    ...lines("log", "-g", "--format=%H", "main"),
    ...lines("rev-list", "--first-parent", "main"),
  ]);
  const branches = lines("for-each-ref", "--format=%(refname)", "refs/heads/main", "refs/heads/deskmoot");

  return {
    complaints: await complaintsOf(user),
    saved: user.saved,
    unsure: user.unsure,
    mishaps: user.mishaps,
    mailRead: user.mailRead,
    records: Object.fromEntries(
      files.map((file) => [relative(world.desk, file), readFileSync(file, "utf8")]),
    ),
    seenDone,
    ledger: readLedger(world.ledger),
    landings: lines("log", "--first-parent", "--format=%(trailers:key=Deskmoot-Task,valueonly)", "main"),
    tips: [...tips].map((commit) => ({ commit, passes: passesCheck(world, commit) })),
    delivered: workOn(world, branches),
    checkout: {
      before: JSON.stringify([`## main\n${world.statusAtStart}`, ...Object.values(UNSAVED)]),
      after: JSON.stringify([
        world.repository.git("status", "--porcelain", "--branch"),
        ...Object.keys(UNSAVED).map((name) => world.repository.exists(name) && world.repository.read(name)),
      ]),
    },
    leftovers: await leftoversOf(world),
  };
}

async function complaintsOf(user: User): Promise<string[]> {
  const [status, doctor] = await Promise.all([user.type(["status"]), user.type(["doctor"])]);
  const waiting = status.json.attention.filter(({ kind }) => kind !== "unassigned");
  const findings = doctor.json.findings.filter(({ level }) => level !== "ok");
  return [...waiting, ...status.json.running, ...findings].map((each) => JSON.stringify(each));
}

function passesCheck({ folder, repository, env }: World, commit: string): boolean {
  const cwd = mkdtempSync(join(folder, "tip-"));
  const input = execFileSync("git", ["-c", "filter.slow.smudge=", "archive", commit], {
    cwd: repository.path,
    env,
  });
  execFileSync("tar", ["-x"], { cwd, input });
  const { status } = spawnSync("sh", [CHECK], { cwd });
  rmSync(cwd, { recursive: true });
  return status === 0;
}

function workOn({ repository, env }: World, branches: string[]): string[] {
  const args = ["grep", "attempt", ...branches, "--", "work"];
  const { stdout } = spawnSync("git", args, { cwd: repository.path, env, encoding: "utf8" });
  return [...stdout.matchAll(/:work\/(.+):(.+)/g)].map(([, job, line]) => `${job} ${line}`);
}

async function leftoversOf(world: World): Promise<string[]> {
  // A wrapper whose runner is gone gives its program's children a second to end.
  await world.waitFor(() => world.processes().length === 0).catch(() => {});

  const paths = filesAt(world.root).map(({ path }) => path);
  // Deskmoot's own lock files are the kernel's to free, and may stay.
  const isGitLock = (path: string): boolean => /\/\.git\/(?!deskmoot\/|.*\/deskmoot\.lock)/.test(path);
  const within = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  return [
    ...world.processes().map(({ argv }) => `the process ${argv.join(" ")}`),
    ...paths.filter((path) => path.endsWith(".lock") && (isGitLock(path) || isLocked(path))),
    ...paths.filter((path) => path.endsWith(".tmp")),
    ...[world.env.TMPDIR, join(world.repository.path, ".git/worktrees")].flatMap(within),
    ...within(worktreesOf(world)).filter((folder) => namesIn(folder).length > 0),
  ];
}
