import { projectFolders } from "../../desk/projects/project.ts";
import { foldCase } from "../../store/letter-case.ts";
import type { Store } from "../../store/store.ts";
import { type Finding, fault } from "./finding.ts";
import type { Survey } from "./survey.ts";

/** Commands refuse such names, but an editor or a `git pull` can bring them. */
export function examineLetterCase({ desk }: Survey): Finding[] {
  const folders = [
    "work",
    ...projectFolders(desk).flatMap((project) => [`${project}/seats`, `${project}/tasks`]),
    "threads",
    ...desk.names("threads").map((thread) => `threads/${thread}`),
  ];
  return folders.flatMap((folder) => clashesIn(desk, folder));
}

function clashesIn(desk: Store, folder: string): Finding[] {
  const firstSpellings = new Map<string, string>();
  return desk.names(folder).flatMap((name) => {
    const rival = firstSpellings.get(foldCase(name));
    if (rival === undefined) {
      firstSpellings.set(foldCase(name), name);
      return [];
    }
    return fault(
      `${rival} and ${name} in ${desk.path(folder)} differ only in letter case.`,
      "Rename one with git mv, and correct what refers to it: on macOS the two would be one file.",
    );
  });
}
