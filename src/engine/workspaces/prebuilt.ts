import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../base/names.ts";
import { realPath, staysInside } from "../../base/paths.ts";
import { shellWord } from "../../base/shell-word.ts";
import type { Prebuild, ProjectFiles } from "../../ecosystems/ecosystem.ts";
import { projectFiles, projectFilesOnDisk } from "../../ecosystems/project-files.ts";
import { prebuildFor } from "../../ecosystems/table.ts";
import { gitDirAt } from "../../git/layout.ts";
import { wasKilled } from "../../git/process.ts";
import { filesOfHead } from "../../git/repository.ts";
import {
  OWN_CACHE,
  PREBUILT_NOTE,
  type PrebuiltNote,
  readPrebuiltNote,
  repositoryCaches,
} from "../../process/sandbox/caches.ts";
import { readGrants } from "../../process/sandbox/grants.ts";
import { namesIn, removeTree, tryStat } from "../../store/files.ts";
import { type Lock, tryLock, withLock } from "../../store/lock.ts";
import { writeWithTool } from "../../store/write.ts";
import { runSteps } from "../programs/shell.ts";
import { requireSite } from "../records/run.ts";
import type { Work } from "../work.ts";
import { machineLibraries } from "./machine-libraries.ts";

// A clean check would compile every dependency anew. So they are built once, in a folder that holds the manifests
// and none of the repository's code, and each check starts from that. No check or agent can write to that build.

const HOUR_MS = 60 * 60_000;
const DAY_MS = 24 * HOUR_MS;
const MOST_KEPT = 3;

/** Gives a tree that is set up the built dependencies of this check, where that cannot change its result. */
export async function bringPrebuilt(work: Work, worktree: string, check: string): Promise<void> {
  const { desk, env, run } = work;
  // Only a sandbox keeps the build from the checks.
  if (!readGrants({ desk, env, project: run.project })) return;
  const project = projectFilesOnDisk(worktree, requireSite(run).folder ?? "");
  const prebuild = await prebuildFor(check, () => filesIn(worktree), project);

  const gitDir = gitDirAt(worktree);
  if (!gitDir || !existsSync(gitDir)) return;
  const built = prebuild && folderFor(work, prebuild);
  const given = readPrebuiltNote(gitDir);
  if (given && given.built !== built) await takeBack(given, worktree, gitDir);
  if (!prebuild || !built) return;
  if (given?.built === built) {
    if (!(await ensureBuilt(work, prebuild, built))) await takeBack(given, worktree, gitDir);
    return;
  }

  const isTaken = (output: string): boolean =>
    tryStat(join(worktree, output), lstatSync) !== undefined ||
    !staysInside(worktree, dirname(join(worktree, output)));
  if (prebuild.outputs.some(isTaken) || !(await ensureBuilt(work, prebuild, built))) return;

  const source = (output: string): string => join(built, "tree", output);
  const isMade = (path: string): boolean => realPath(path) === path && tryStat(path)?.isDirectory() === true;
  const copied = prebuild.outputs.filter((output) => isMade(source(output)));
  for (const output of copied) {
    // Node.js cannot keep times to the nanosecond, by which Cargo tells what is fresh.
    const args = ["-a", "--reflink=auto", "--", source(output), join(worktree, output)];
    await writeWithTool(join(worktree, output), ["cp", ...args], env);
  }
  const note: PrebuiltNote = { built, copied, seeded: prebuild.seeded };
  writeFileSync(join(gitDir, PREBUILT_NOTE), JSON.stringify(note));
}

/** A tree that was made ahead, or for several checks, may hold a build for other manifests or another command. */
async function takeBack({ copied, seeded }: PrebuiltNote, worktree: string, gitDir: string): Promise<void> {
  const copies = copied
    .map((path) => join(worktree, path))
    .filter((path) => staysInside(worktree, dirname(path)));
  for (const path of [...copies, ...seeded.map((name) => join(gitDir, OWN_CACHE, name))]) {
    await removeTree(path);
  }
  rmSync(join(gitDir, PREBUILT_NOTE));
}

/** The commit's files, read as `setup` left them, since it may write a lockfile. */
async function filesIn(worktree: string): Promise<ProjectFiles> {
  const { text } = projectFilesOnDisk(worktree, "");
  const paths = (await filesOfHead(worktree)).map(({ path }) => path);
  return { ...projectFiles(paths, text), text };
}

function folderFor({ env, run }: Work, prebuild: Prebuild): string {
  const site = requireSite(run);
  const variables = Object.entries(env)
    .filter(([name]) => prebuild.variables.test(name))
    .sort();
  const period = Math.floor(Date.now() / (prebuild.days * DAY_MS));
  // One that only downloads is not steered by the C compiler, and has no use for its libraries.
  const libraries = prebuild.variables.test("CC") ? machineLibraries(Object.fromEntries(variables)) : [];
  const { inputs, command } = prebuild;
  const key = JSON.stringify([inputs, command, site.folder, variables, period, libraries.sort()]);
  return join(repositoryCaches({ env, site }), "prebuilt", digest(key, 16));
}

/** False if the build was killed. The next check then tries again. */
async function ensureBuilt(work: Work, prebuild: Prebuild, built: string): Promise<boolean> {
  const ensure = async (lock: Lock): Promise<boolean> => {
    if (!existsSync(usedFile(built))) {
      await dropUnused(dirname(built));
      if ((await build(work, prebuild, built, lock)) === "killed") return false;
    }
    writeFileSync(usedFile(built), "");
    return true;
  };
  return withLock(`${built}.lock`, ensure, work.signal);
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
): Promise<"ended" | "killed"> {
  await removeTree(built);
  const tree = join(built, "tree");
  mkdirSync(join(tree, requireSite(work.run).folder ?? ""), { recursive: true });
  for (const [path, text] of Object.entries({ ...(await stubs()), ...inputs })) {
    mkdirSync(dirname(join(tree, path)), { recursive: true });
    writeFileSync(join(tree, path), text);
  }

  const steps = [`built=${shellWord(tree)}; ${command}`];
  const failed = await runSteps(work, "dependencies", steps, { cwd: tree, holds: [lock] });
  if (!failed || !(failed.problem || wasKilled(failed.exit_status))) return "ended";

  // What was cut short may have left half a file, or a stub.
  await removeTree(built);
  // One that met a limit would meet it again, and hold up every check.
  return failed.problem ? "ended" : "killed";
}

/** One that was used lately stays, as a check may still be reading it. */
async function dropUnused(folder: string): Promise<void> {
  const restOf = (built: string): number => Date.now() - (tryStat(usedFile(built))?.mtimeMs ?? 0);
  const builds = namesIn(folder)
    .filter((name) => !name.includes("."))
    .map((name) => join(folder, name))
    .sort((a, b) => restOf(a) - restOf(b));

  for (const [rank, built] of builds.entries()) {
    const longestRest = rank < MOST_KEPT - 1 ? 7 * DAY_MS : 3 * HOUR_MS;
    const lock = restOf(built) > longestRest ? tryLock(`${built}.lock`) : undefined;
    try {
      // A check may have taken it just before the lock was ours.
      if (!lock || restOf(built) <= longestRest) continue;
      rmSync(usedFile(built), { force: true });
      await removeTree(built);
    } finally {
      lock?.release();
    }
  }
}
