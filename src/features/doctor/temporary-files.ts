import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { commandLine } from "../../base/shell-word.ts";
import { RECORD_FOLDERS } from "../../desk/locate.ts";
import { namesIn } from "../../store/files.ts";
import { type Finding, warning } from "./finding.ts";
import { ABANDONED_AFTER_MS, gitFolders } from "./git-locks.ts";
import type { Survey } from "./survey.ts";

/** The names that a killed write leaves: of a record, and of a shortened log. */
const DRAFT = /^(?:\.\d+\.[a-z0-9]+|std(?:out|err)\.\d+)\.tmp$/;
/** What Git is given to work in, in the system's temporary folder. */
const SCRATCH = /^deskmoot-(git|merge|snapshot)-/;
// A Desk can share its folder with a repository, so only its own folders are searched.
const SEARCHED = [...RECORD_FOLDERS, ".atdd-flow", ".deskmoot"];

export async function examineTemporaryFiles(survey: Survey): Promise<Finding[]> {
  const { desk } = survey;
  const ofGit = await gitFolders(survey);
  const trees = [...SEARCHED.map((name) => desk.path(name)), ...ofGit.map((each) => join(each, "deskmoot"))];
  const drafts = [
    ...[desk.root, ...ofGit].flatMap((folder) => draftsIn(folder, { recursive: false })),
    ...trees.flatMap((folder) => draftsIn(folder, { recursive: true })),
  ];
  const left = (path: string, ...remove: string[]): Finding =>
    warning(`A killed write left the temporary file ${path}.`, commandLine(...remove, path));
  return [
    ...drafts.filter(isAbandoned).map((path) => left(path, "rm")),
    ...scratchesIn(survey.env.TMPDIR ?? "/tmp")
      .filter(isAbandoned)
      .map((path) => left(path, "rm", "-r")),
  ];
}

function scratchesIn(folder: string): string[] {
  const paths = namesIn(folder)
    .filter((name) => SCRATCH.test(name))
    .map((name) => join(folder, name));
  return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.());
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
