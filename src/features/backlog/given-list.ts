import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Refusal, UsageError } from "../../base/refusal.ts";
import type { Context } from "../../engine/context.ts";
import { givenText, STDIN } from "../../engine/given-text.ts";
import { type BacklogFile, type BacklogMdBoard, isBacklogTask, readBacklogMd } from "./intake/backlog-md.ts";
import { MOST_TASKS, type TaskList } from "./intake/entry.ts";
import {
  conflictIn,
  formatOfName,
  JSON_BYTES,
  LIST_BYTES,
  readTaskList,
  withPlainLines,
} from "./intake/list.ts";

interface GivenList {
  list: TaskList;
  /** What the tasks keep as their source: the file, or the folder of a Backlog.md board. None for stdin. */
  origin?: string;
}

/** Reads the file, stdin or Backlog.md folder that `--from-file` names. */
export async function givenList(file: string, tag: string | undefined, context: Context): Promise<GivenList> {
  if (file === STDIN) return { list: readTaskList("stdin", await givenText(file, LIST_BYTES, context), tag) };

  const path = resolve(context.cwd, file);
  // A confined job gets only the file that it names, which is read with its own rights.
  const mayBrowse = context.readFile === undefined;
  if (mayBrowse && isFolder(path)) {
    if (tag !== undefined)
      throw new UsageError("--tag is for task-master's JSON, and does not go with a folder.");
    return readFolder(file, context);
  }

  const text = await givenText(file, formatOfName(file) === "json" ? JSON_BYTES : LIST_BYTES, context);
  const list = readTaskList(path, text, tag);
  const folder = dirname(path);
  if (list.ids !== "fixed" || basename(folder) !== "tasks") return { list, origin: path };
  if (!mayBrowse) return { list, origin: folder };

  const siblings = taskFilesIn(folder).filter((name) => name !== basename(path));
  const others = await readAll(folder, siblings, context);
  const board = {
    ...(await boardAround(folder, context)),
    others: others.filter((each) => isBacklogTask(each.text)),
  };
  return { list: readBacklogMd([{ text: withPlainLines(text) }], board), origin: folder };
}

async function readFolder(given: string, context: Context): Promise<GivenList> {
  const shown = isFolder(resolve(context.cwd, given, "tasks")) ? join(given, "tasks") : given;
  const folder = resolve(context.cwd, shown);
  const names = taskFilesIn(folder);
  if (names.length > MOST_TASKS) {
    throw new Refusal("invalid-task-list", `The folder ${shown} holds more than ${MOST_TASKS} tasks.`, {
      hint: "Move the finished ones away with `backlog cleanup`.",
    });
  }

  const files = await readAll(shown, names, context);
  if (!files.some(({ text }) => isBacklogTask(text))) {
    throw new Refusal("invalid-task-list", `The folder ${shown} holds no Backlog.md task.`, {
      hint: "Name Backlog.md's folder, or the file of any other list, such as tasks.md or tasks.json.",
    });
  }

  const list = readBacklogMd(files, await boardAround(folder, context));
  for (const { file, text } of files) {
    const conflict = conflictIn(text.split("\n"));
    if (conflict) list.faults.push({ ...conflict, file });
  }
  return { list, origin: folder };
}

async function boardAround(tasks: string, context: Context): Promise<BacklogMdBoard> {
  const board = dirname(tasks);
  const closed = ["completed", "archive/tasks"].flatMap((name) => taskFilesIn(join(board, name)));
  const configs = ["config.yml", "config.yaml", "../backlog.config.yml"].map((name) => join(board, name));
  const config = configs.find((path) => existsSync(path));
  return {
    // A file is named `<id> - <title>.md`.
    closed: closed.map((name) => name.replace(/( .*|\.md)$/is, "")),
    config: config && (await givenText(config, LIST_BYTES, context)),
  };
}

async function readAll(folder: string, names: string[], context: Context): Promise<BacklogFile[]> {
  const files: BacklogFile[] = [];
  for (const file of names.map((name) => join(folder, name))) {
    files.push({ file, text: withPlainLines(await givenText(file, LIST_BYTES, context)) });
  }
  return files;
}

function taskFilesIn(folder: string): string[] {
  const names = isFolder(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^(?!\.|readme\.md$).*\.md$/is.test(name)).sort();
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
