import { commandLine } from "../../base/shell-word.ts";
import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { load } from "js-yaml";
import { digest } from "../../base/names.ts";
import { isWithin } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { PORTFOLIO_FILE } from "../../desk/portfolio.ts";
import { projectFolder } from "../../desk/projects/project.ts";
import { SETTINGS_FILE } from "../../desk/settings.ts";
import { askGit, gitList, readGitConfig } from "../../git/git.ts";
import { namesIn, tryStat } from "../../store/files.ts";
import { writeWhole } from "../../store/write.ts";
import { jobFolder } from "../records/job.ts";
import type { Work } from "../work.ts";
import type { OutsideChange } from "./change.ts";

interface SavedFile {
  base64: string;
  runs: boolean;
}

/** The policy's files, and the repository's config and hooks, by path. */
export type SettingFiles = Record<string, SavedFile>;

/** Git and Git LFS add these by themselves, in a checkout, a push or a fetch. */
const ADDED_IN_PASSING =
  /^(branch\..+\.(remote|merge|vscode-merge-base)|submodule\..+\.(url|active)|lfs\.(repositoryformatversion|.+\.(access|locksverify)))$/;
const LFS_HOOK = /^#!.*\ncommand -v git-lfs .*\ngit lfs [a-z-]+ "\$@"\s*$/;

/** The folder that `core.hooksPath` names for the user's checkout. */
export async function findHooksFolder({ run: { site }, env }: Work): Promise<string | undefined> {
  if (!site || !existsSync(site.checkout)) return undefined;
  const setting = await askGit(site.checkout, ["config", "--type=path", "core.hooksPath"], {
    env,
    hooks: true,
  });
  return setting ? resolve(site.checkout, setting) : undefined;
}

/** Tracked hooks are left out, since the user's own commits change them. */
async function hooksIn({ run: { site } }: Work, folder: string | undefined): Promise<string[]> {
  if (!site || !folder || !tryStat(folder)?.isDirectory()) return [];
  const tracked = isWithin(site.checkout, folder) ? await gitList(folder, ["ls-files", "-z"]) : [];
  return namesIn(folder)
    .filter((name) => !tracked.includes(name))
    .map((name) => join(folder, name));
}

export async function readSettingFiles(
  work: Work,
  commonDir: string | undefined,
  hooksFolder: string | undefined,
): Promise<SettingFiles> {
  const { desk, run } = work;
  const project = run.project ? [`${projectFolder(run.project)}/project.yaml`] : [];
  const paths = [SETTINGS_FILE, PORTFOLIO_FILE, ...project].map((file) => desk.path(file));
  if (commonDir) {
    const hooks = namesIn(join(commonDir, "hooks")).filter((name) => !name.endsWith(".sample"));
    const names = ["config", "config.worktree", ...hooks.map((name) => `hooks/${name}`)];
    paths.push(...names.map((name) => join(commonDir, name)), ...(await hooksIn(work, hooksFolder)));
  }

  const files: SettingFiles = {};
  for (const path of paths) {
    const stats = tryStat(path);
    const base64 = stats?.isFile() ? unlessSystemError(() => readFileSync(path, "base64")) : undefined;
    if (stats && base64 !== undefined)
      files[path] = { base64, runs: isHook(path) && (stats.mode & 0o100) !== 0 };
  }
  return files;
}

export async function settingChanges(
  work: Work,
  before: SettingFiles,
  after: SettingFiles,
): Promise<OutsideChange[]> {
  const changes: OutsideChange[] = [];
  for (const path of Object.keys({ ...before, ...after })) {
    const [was, is] = [before[path], after[path]];
    if (isDeepStrictEqual(was, is)) continue;

    const copy = jobFolder(work.desk, work.job.id, `earlier-${basename(path)}-${digest(path, 6)}`);
    writeWhole(copy, textOf(was));
    const parts = await changedParts(work, path, copy, was, is);
    if (parts?.length === 0) continue;

    const how = !was ? "was added" : !is ? "was deleted" : "changed";
    const restore = isHook(path) ? ["install", "-m", was?.runs ? "755" : "644"] : ["cp"];
    changes.push({
      what: `${path} ${how}${parts && is ? ` (${parts.join(", ")})` : ""}`,
      undo: was ? commandLine(...restore, copy, path) : commandLine("rm", path),
    });
  }
  return changes;
}

function isHook(path: string): boolean {
  return !/(\.yaml|\/config(\.worktree)?)$/.test(path);
}

function textOf(file: SavedFile | undefined): Buffer {
  return Buffer.from(file?.base64 ?? "", "base64");
}

/** The settings that differ, or undefined for a file that is not read as settings. */
async function changedParts(
  work: Work,
  path: string,
  copy: string,
  was: SavedFile | undefined,
  is: SavedFile | undefined,
): Promise<string[] | undefined> {
  if (isHook(path)) return !was && LFS_HOOK.test(textOf(is).toString()) ? [] : undefined;
  try {
    if (!path.endsWith(".yaml")) return await changedGitSettings(work, copy, path);

    const [earlier, later] = [was, is].map((file) => ({ ...(load(textOf(file).toString()) as object) }));
    // Deskmoot fills that field in by itself.
    return differingKeys(earlier ?? {}, later ?? {}).filter((key) => key !== "known_by");
  } catch {
    // It no longer parses, which is a change too.
    return undefined;
  }
}

async function changedGitSettings(
  { run: { site } }: Work,
  earlierFile: string,
  laterFile: string,
): Promise<string[]> {
  const valuesIn = async (file: string): Promise<Record<string, string[]>> => {
    const values: Record<string, string[]> = {};
    for (const [name, value] of await readGitConfig("/", ".", { file }))
      values[name] = [...(values[name] ?? []), value];
    return values;
  };
  const [earlier, later] = await Promise.all([valuesIn(earlierFile), valuesIn(laterFile)]);
  // A branch's settings go with the branch, whose deletion is judged among the refs.
  const isInPassing = (name: string): boolean =>
    ADDED_IN_PASSING.test(name) && (!earlier[name] || (!later[name] && name.startsWith("branch.")));
  // In a project that uses Husky, the first install of its dependencies sets this.
  const husky = /^((?:[\w-]+\/)*\.husky)(\/_)?$/.exec(later["core.hookspath"]?.join() ?? "")?.[1];
  const isHuskys = (name: string): boolean =>
    name === "core.hookspath" &&
    !earlier[name] &&
    !!site &&
    !!husky &&
    existsSync(join(site.checkout, husky));
  return differingKeys(earlier, later).filter((name) => !isInPassing(name) && !isHuskys(name));
}

function differingKeys(a: Record<string, unknown>, b: Record<string, unknown>): string[] {
  return Object.keys({ ...a, ...b }).filter((key) => !isDeepStrictEqual(a[key], b[key]));
}
