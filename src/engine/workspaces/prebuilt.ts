import { execFile } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { digest } from "../../base/names.ts";
import { staysInside } from "../../base/paths.ts";
import { shellWord } from "../../base/shell-word.ts";
import type { Prebuild, ProjectFiles } from "../../ecosystems/ecosystem.ts";
import { projectFiles, projectFilesOnDisk } from "../../ecosystems/project-files.ts";
import { prebuildFor } from "../../ecosystems/table.ts";
import { readGitFile, worktreeGitDir } from "../../git/layout.ts";
import { filesOfHead } from "../../git/repository.ts";
import { PREBUILT_NOTE, repositoryCaches } from "../../process/sandbox/caches.ts";
import { readGrants } from "../../process/sandbox/grants.ts";
import { namesIn, removeLargeTree, tryStat } from "../../store/files.ts";
import { type Lock, tryLock, withLock } from "../../store/lock.ts";
import { runSteps } from "../programs/shell.ts";
import { requireSite } from "../records/run.ts";
import type { Work } from "../work.ts";

// A clean check would compile every dependency anew. So they are built once, in a folder that holds the manifests
// and none of the repository's code, and each check gets a copy. No check or agent can write to that build.

const HOUR_MS = 60 * 60_000;
/** The machine's libraries and compilers change too, and no manifest tells of that. */
const LIFE_MS = 24 * HOUR_MS;
const MOST_KEPT = 3;

/** Gives a tree that is set up the built dependencies of this check, where that cannot change its result. */
export async function bringPrebuilt(work: Work, worktree: string, check: string): Promise<void> {
  const { desk, env, run } = work;
  // Only a sandbox keeps the build from the checks, and only mounts give each the same paths.
  if (process.platform !== "linux" || !readGrants({ desk, env, project: run.project })) return;
  const prebuild = await prebuildFor(check, () => filesIn(worktree));
  if (!prebuild) return;

  const gitDir = await worktreeGitDir(worktree);
  const wasGiven = readGitFile(gitDir, PREBUILT_NOTE) !== undefined;
  const isTaken = (output: string): boolean =>
    tryStat(join(worktree, output), lstatSync) !== undefined ||
    !staysInside(worktree, dirname(join(worktree, output)));
  if (!wasGiven && prebuild.outputs.some(isTaken)) return;

  const built = await ensureBuilt(work, prebuild);
  for (const output of prebuild.outputs) {
    if (isTaken(output) || !tryStat(join(built, output), lstatSync)?.isDirectory()) continue;
    // Node.js cannot keep times to the nanosecond, by which Cargo tells what is fresh.
    const args = ["-a", "--reflink=auto", "--", join(built, output), join(worktree, output)];
    await promisify(execFile)("cp", args, { env: { PATH: `/usr/bin:/bin:${env.PATH}` } });
  }
  writeFileSync(join(gitDir, PREBUILT_NOTE), built);
}

/** The commit's files, read as `setup` left them, since it may write a lockfile. */
async function filesIn(worktree: string): Promise<ProjectFiles> {
  const { text } = projectFilesOnDisk(worktree, "");
  const paths = (await filesOfHead(worktree)).map(({ path }) => path);
  return { ...projectFiles(paths, text), text };
}

async function ensureBuilt(work: Work, prebuild: Prebuild): Promise<string> {
  const site = requireSite(work.run);
  const variables = Object.entries(work.env).filter(([name]) => prebuild.variables.test(name));
  const period = Math.floor(Date.now() / LIFE_MS);
  const key = digest(
    JSON.stringify([prebuild.inputs, prebuild.command, site.folder, variables.sort(), period]),
    16,
  );

  const folder = join(repositoryCaches({ env: work.env, site }), "prebuilt");
  const built = join(folder, key);
  const ensure = async (lock: Lock): Promise<void> => {
    if (!existsSync(usedFile(built))) {
      await dropUnused(folder);
      await build(work, prebuild, built, lock);
    }
    writeFileSync(usedFile(built), "");
  };
  await withLock(`${built}.lock`, ensure, work.signal);
  return built;
}

/** It exists once the build has ended, and its time is that of the latest use. */
function usedFile(built: string): string {
  return `${built}.used`;
}

/** A build that fails leaves less to reuse, and the check then finds the same fault by itself. */
async function build(
  work: Work,
  { inputs, stubs, command }: Prebuild,
  built: string,
  lock: Lock,
): Promise<void> {
  await removeLargeTree(built);
  mkdirSync(join(built, requireSite(work.run).folder ?? ""), { recursive: true });
  for (const [path, text] of Object.entries({ ...stubs, ...inputs })) {
    mkdirSync(dirname(join(built, path)), { recursive: true });
    writeFileSync(join(built, path), text);
  }
  await runSteps(work, "dependencies", [`built=${shellWord(built)}; ${command}`], {
    cwd: built,
    holds: [lock],
  });
}

/** One that was used lately stays, as a check may still be reading it. */
async function dropUnused(folder: string): Promise<void> {
  const builds = namesIn(folder)
    .filter((name) => !name.includes("."))
    .map((name) => ({
      built: join(folder, name),
      usedAt: tryStat(usedFile(join(folder, name)))?.mtimeMs ?? 0,
    }))
    .sort((a, b) => b.usedAt - a.usedAt);

  for (const [rank, { built, usedAt }] of builds.entries()) {
    const longestRest = rank < MOST_KEPT - 1 ? LIFE_MS : 3 * HOUR_MS;
    const lock = Date.now() - usedAt > longestRest ? tryLock(`${built}.lock`) : undefined;
    if (!lock) continue;
    rmSync(usedFile(built), { force: true });
    await removeLargeTree(built).finally(() => lock.release());
  }
}
