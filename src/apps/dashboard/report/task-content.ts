import { type TaskName } from "../../../commands/call/fields.ts";
import { Refusal } from "../../../base/refusal.ts";
import type { ChangedFile } from "../../../git/changes.ts";
import type { Scope } from "../api/query.ts";
import { type FileDiff, type FileList, listFiles, readChange, readFileDiff } from "../api/task/changes.ts";
import { type Gate, readLocalGate, readTaskDetail, type TaskDetail } from "../api/task/detail.ts";

/** Once a report holds this much of the diff, the remaining files are only counted. */
const MOST_LINES = 20_000;
const MOST_CHARACTERS = 2_000_000;

export interface TaskContent {
  detail: TaskDetail;
  gate: Gate | undefined;
  change: { list: FileList; shown: { file: ChangedFile; diff: FileDiff }[] } | { absent: string };
}

export async function readTaskReport(name: TaskName, scope: Scope): Promise<TaskContent> {
  const detail = readTaskDetail(scope.desk, name);
  const isUnderWay = detail.standing === "in_progress" || detail.standing === "review";

  return {
    detail,
    gate: isUnderWay ? await readLocalGate(scope.desk, name, scope.context.env) : undefined,
    change: await readDiffs(name, scope).catch((error) => {
      if (error instanceof Refusal) return { absent: error.message };
      throw error;
    }),
  };
}

async function readDiffs(name: TaskName, { desk, context }: Scope): Promise<TaskContent["change"]> {
  const change = await readChange(desk, name, context.env);
  const list = listFiles(change);
  const shown = [];
  const used = { lines: 0, characters: 0 };

  for (const file of list.files) {
    if (used.lines >= MOST_LINES || used.characters >= MOST_CHARACTERS) break;

    const diff = await readFileDiff(change, file.path);
    shown.push({ file, diff });
    for (const { text } of diff.hunks.flatMap(({ lines }) => lines)) {
      used.lines += 1;
      used.characters += text.length;
    }
  }
  return { list, shown };
}
