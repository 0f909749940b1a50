import { join, posix } from "node:path";
import pLimit from "p-limit";
import { foldersHolding, isWithin, realPath } from "../base/paths.ts";
import { type CommitFile, filesOfCommit, readFileAt } from "../git/repository.ts";
import { namesIn, tryRead, tryStat } from "../store/files.ts";
import type { ProjectFiles } from "./ecosystem.ts";

/** Each read is a process, and a workspace may have hundreds of manifests. */
const READS_AT_ONCE = 8;

export async function projectFilesAt(repository: string, commit: string, folder = ""): Promise<ProjectFiles> {
  const files = await filesOfCommit(repository, commit);
  const pathOf = ({ path }: CommitFile): string => path;
  const executable = new Set(files.filter(({ mode }) => mode === "100755").map(pathOf));

  const limit = pLimit(READS_AT_ONCE);
  const read = (path: string) => limit(() => readFileAt(repository, commit, path));
  const all = projectFiles(files.map(pathOf), read);
  return filesIn({ ...all, isExecutable: (path) => executable.has(path) }, folder);
}

/** A worktree's folder as it is now. It lists only the names at its top, but reads files at any depth. */
export function projectFilesOnDisk(worktree: string, folder: string): ProjectFiles {
  const project = join(worktree, folder);
  const read = async (path: string) => readInside(worktree, join(project, path));
  const names = tryStat(project)?.isDirectory() ? namesIn(project) : [];
  return { ...projectFiles(names, read), text: async (path) => (await read(path))?.trimStart() ?? "" };
}

/** A job may have left a link to what it cannot read itself, or a pipe that never ends. */
export function readInside(top: string, file: string): string | undefined {
  return tryStat(file)?.isFile() && isWithin(realPath(top), realPath(file)) ? tryRead(file) : undefined;
}

export function projectFiles(
  paths: string[],
  read: (path: string) => Promise<string | undefined>,
): ProjectFiles {
  const files = new Set(paths);
  const folders = foldersHolding(paths);

  const texts = new Map<string, Promise<string | undefined>>();
  return {
    paths,
    folder: "",
    has: (...names) => names.some((name) => files.has(name) || folders.has(name)),
    isExecutable: (path) => files.has(path),
    async text(path) {
      if (files.has(path) && !texts.has(path)) texts.set(path, read(path));
      // Trimming also drops a byte order mark, which would hide the first line.
      return (await texts.get(path))?.trimStart() ?? "";
    },
  };
}

/** The same files, as seen from a folder among them. */
export function filesIn(files: ProjectFiles, folder: string): ProjectFiles {
  if (folder === "" || folder === ".") return files;

  const prefix = `${folder}/`;
  const outer = (path: string): string => posix.join(folder, path);
  let paths: string[] | undefined;
  return {
    folder: posix.join(files.folder, folder),
    get paths() {
      paths ??= files.paths
        .filter((path) => path.startsWith(prefix))
        .map((path) => path.slice(prefix.length));
      return paths;
    },
    has: (...names) => files.has(...names.map(outer)),
    text: (path) => files.text(outer(path)),
    isExecutable: (path) => files.isExecutable(outer(path)),
  };
}

/** The folders below the top that hold a file of one of these names. */
export function foldersWith({ paths }: ProjectFiles, names: string[]): string[] {
  const wanted = new Set(names);
  const found = paths.filter((path) => wanted.has(path.slice(path.lastIndexOf("/") + 1)));
  return [...new Set(found.map(posix.dirname))].filter((folder) => folder !== ".");
}

/** The folders above one, nearest first. The top is the empty text. */
export function foldersAbove(folder: string): string[] {
  const names = folder === "" ? [] : folder.split("/");
  return names.map((_, depth) => names.slice(0, depth).join("/")).reverse();
}
