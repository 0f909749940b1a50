import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { load } from "js-yaml";
import { digest } from "../../base/names.ts";
import { isWithin } from "../../base/paths.ts";
import { Refusal, unlessRefused, unlessSystemError } from "../../base/refusal.ts";
import { commandLine } from "../../base/shell-word.ts";
import { PORTFOLIO_FILE } from "../../desk/portfolio.ts";
import { projectFolder } from "../../desk/projects/project.ts";
import { SETTINGS_FILE } from "../../desk/settings.ts";
import { findTask } from "../../desk/tasks/task.ts";
import { askGit, gitList, readGitConfig } from "../../git/git.ts";
import { gitDirAt } from "../../git/layout.ts";
import { commonDir } from "../../git/repository.ts";
import { namesIn, readIfThere, tryStat } from "../../store/files.ts";
import { createWhole, writeWhole } from "../../store/write.ts";
import { jobFolder, runIdOf } from "../records/job.ts";
import { endRun, findRun } from "../records/run.ts";
import type { Outcome, Work } from "../work.ts";
import { type OutsideChange, type RefState, readRefState, refChanges } from "./unconfined-refs.ts";

const NAMED_CHANGES = 20;

/** What a sandbox would have kept from the job. */
interface Baseline {
  repository?: RefState & { commonDir: string };
  hooksFolder?: string;
  files: SettingFiles;
  criteria?: string[];
}

/**
 * Does the action of a job that no sandbox confines, and ends its run if that changed the repository or the policy.
 * The job keeps its result, so that `resume` pays for nothing twice.
 */
export async function watchingForChanges(
  work: Work,
  action: (work: Work) => Promise<Outcome>,
): Promise<Outcome> {
  // It is on file because an attempt outlives a killed runner.
  const file = jobFolder(work.desk, work.job.id, "baseline.json");
  const kept = readIfThere(file);
  const before = kept ? (JSON.parse(kept) as Baseline) : await readBaseline(work);
  if (!kept) createWhole(file, JSON.stringify(before), 0o600);

  return action(work).finally(async () => {
    const changes = await changesSince(work, before);
    const refusal = changes.length > 0 ? stopRun(work, changes) : undefined;
    rmSync(file, { force: true });
    if (refusal) throw refusal;
  });
}

async function readBaseline(work: Work): Promise<Baseline> {
  const { site } = work.run;
  const common = site && gitDirAt(site.repository) && (await commonDir(site.repository));
  const hooksFolder = common ? await findHooksFolder(work) : undefined;
  return {
    hooksFolder,
    repository: common ? { commonDir: common, ...(await readRefState(common)) } : undefined,
    files: await readSettingFiles(work, common, hooksFolder),
    criteria: criteriaOf(work),
  };
}

function criteriaOf({ desk, run: { project, task } }: Work): string[] | undefined {
  if (!project || !task) return undefined;
  return unlessRefused(() => findTask(desk, project, task))?.done_when.map(({ text }) => text);
}

async function changesSince(work: Work, before: Baseline): Promise<OutsideChange[]> {
  const { repository } = before;
  // A repository that has moved is followed elsewhere, and there is nothing here to compare.
  if (repository && !existsSync(repository.commonDir)) return [];

  const files = await readSettingFiles(work, repository?.commonDir, before.hooksFolder);
  return [
    ...(repository ? await refChanges(work, repository.commonDir, repository) : []),
    ...(await settingChanges(work, before.files, files)),
    ...criteriaChanges(work, before.criteria),
  ];
}

function criteriaChanges(work: Work, before: string[] | undefined): OutsideChange[] {
  const after = criteriaOf(work);
  if (!before || isDeepStrictEqual(before, after)) return [];

  // Only a person can amend a task, and that is on the run's record before it is on the task's.
  const { steering = [] } = findRun(work.desk, work.run.id) ?? {};
  if (steering.some(({ amended }) => amended && isDeepStrictEqual(amended.criteria, after))) return [];

  const { project = "", task = "" } = work.run;
  const flags = before.flatMap((text) => ["--done-when", text]);
  const undo = commandLine("deskmoot", "task", "amend", `${project}/${task}`, ...flags);
  return [{ what: `the criteria of ${project}/${task} changed`, undo }];
}

/** A board's or a fleet's job has no run of its own here, so for one of those it gives the job's failure. */
function stopRun({ desk, run, job }: Work, changes: OutsideChange[]): Refusal | undefined {
  const named = changes.slice(0, NAMED_CHANGES);
  const more = changes.length > named.length ? `; and ${changes.length - named.length} more` : "";
  const list = named.map(({ what }) => what).join("; ");
  const reason = `While ${job.name} ran without a sandbox, ${list}${more}.`;
  const undo = [
    "Nothing was put back. Unless it was you, undo it:",
    ...named.map((each) => `  ${each.undo}`),
  ];
  if (run.board || run.flow === "fleet")
    return new Refusal("changed-outside", reason, { hint: undo.join("\n") });

  // A backlog's other tasks would build on the change.
  for (const id of run.parent ? [run.id, runIdOf(run.parent)] : [run.id]) {
    endRun(desk, id, {
      outcome: "failed",
      reason,
      hint: [...undo, `Then: deskmoot resume ${id}`].join("\n"),
    });
  }
  return undefined;
}

interface SavedFile {
  base64: string;
  runs: boolean;
}

/** The policy's files, and the repository's config and hooks, by path. */
type SettingFiles = Record<string, SavedFile>;

/** Git and Git LFS add these by themselves, in a checkout, a push or a fetch. */
const ADDED_IN_PASSING =
  /^(branch\..+\.(remote|merge|vscode-merge-base)|submodule\..+\.(url|active)|lfs\.(repositoryformatversion|.+\.(access|locksverify)))$/;
const LFS_HOOK = /^#!.*\ncommand -v git-lfs .*\ngit lfs [a-z-]+ "\$@"\s*$/;

/** The folder that `core.hooksPath` names for the user's checkout. */
async function findHooksFolder({ run: { site }, env }: Work): Promise<string | undefined> {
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

async function readSettingFiles(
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

async function settingChanges(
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
