import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import { type Finding, warning } from "./finding.ts";
import type { Survey } from "./survey.ts";

/** The names that a killed write leaves: of a record, and of a shortened log. */
const DRAFT = /^(?:\.\d+\.[a-z0-9]+|std(?:out|err)\.\d+)\.tmp$/;
/** A younger one may belong to a write that is under way. */
const ABANDONED_AFTER_MS = 60_000;
// A Desk can share its folder with a repository, so only its own folders are searched.
const SEARCHED = ["work", "threads", "jobs", ".deskmoot/index", ".deskmoot/attempts"];

export function examineTemporaryFiles({ desk }: Survey): Finding[] {
  const drafts = [
    ...draftsIn(desk.root, { recursive: false }),
    ...SEARCHED.flatMap((folder) => draftsIn(desk.path(folder), { recursive: true })),
  ];
  return drafts
    .filter(isAbandoned)
    .map((path) => warning(`A killed write left the temporary file ${path}.`, quote(["rm", path])));
}

function draftsIn(folder: string, { recursive }: { recursive: boolean }): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive, withFileTypes: true })
    .filter((entry) => DRAFT.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name));
}

function isAbandoned(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS;
}
