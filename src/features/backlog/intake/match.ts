import { groupBy } from "../../../base/collections.ts";
import { dependencyOrder } from "../../../base/dependency-order.ts";
import { digest, slug } from "../../../base/names.ts";
import { isFinished, type TaskRow } from "../../../desk/tasks/task.ts";
import { foldCase } from "../../../store/letter-case.ts";
import {
  collapseSpaces,
  isOpenEntry,
  type ListEntry,
  type ListFault,
  quoteExcerpt,
  type TaskList,
} from "./entry.ts";

const ID = /^[A-Za-z0-9](?!.*\.\.)[A-Za-z0-9._-]{0,99}(?<!\.|\.lock|\.reviews)$/i;
const SLUG_LENGTH = 32;

export type KnownTask = Pick<TaskRow, "id" | "title" | "status" | "source">;

/** An entry with the id of the task that it stands for. */
export interface EntryMatch {
  entry: ListEntry;
  id: string;
  existing?: KnownTask;
  /** The task on file is that of the item above, and has this one as a criterion. */
  isPart?: boolean;
  dependsOn: string[];
}

/**
 * Decides which entries are tasks already. Nothing depends on an entry's place, so a list may be reordered.
 * Each match comes after those that it depends on.
 */
export function matchEntries(
  entries: ListEntry[],
  source: string,
  tasks: KnownTask[],
  ids?: TaskList["ids"],
): { matches: EntryMatch[]; faults: ListFault[] } {
  const faults: ListFault[] = [];
  const known = new Map(tasks.map((task) => [foldCase(task.id), task]));
  const listed =
    ids === "numbers"
      ? matchNumbered(entries, source, known, faults)
      : matchNamed(entries, source, known, faults, ids === "fixed");

  linkDependencies(listed, known, faults);
  const ordered = inDependencyOrder(
    listed.filter(({ isPart }) => !isPart),
    faults,
  );
  return { matches: [...ordered, ...listed.filter(({ isPart }) => isPart)], faults };
}

function matchNamed(
  entries: ListEntry[],
  source: string,
  known: Map<string, KnownTask>,
  faults: ListFault[],
  byIdAlone: boolean,
): EntryMatch[] {
  const named = new Set(entries.flatMap(({ id }) => (id === undefined ? [] : foldCase(id))));
  // An item stays the same task when it gains or loses its id.
  const earlier = new Map(
    [...known.values()]
      .filter((task) => !byIdAlone && task.source === source && !named.has(foldCase(task.id)))
      .map((task) => [titleKey(task.title), task]),
  );

  const matches = new Map<string, EntryMatch>();
  const withoutIdFirst = entries.toSorted((a, b) => Number(a.id !== undefined) - Number(b.id !== undefined));
  for (const entry of withoutIdFirst) {
    const ownId = entry.id ?? idFor(entry.title);
    const namesake = earlier.get(titleKey(entry.title));
    const isFree = namesake && (entry.id === undefined || !matches.has(foldCase(namesake.id)));
    const existing = known.get(foldCase(ownId)) ?? (isFree ? namesake : undefined);
    const match = { entry, id: existing?.id ?? ownId, existing, dependsOn: [] };

    const twin = matches.get(foldCase(match.id));
    const message = flawOf(match, twin, source);
    if (message) faults.push({ file: entry.file, line: entry.line, message });
    if (!twin || (twin.entry.isTicked && !entry.isTicked)) matches.set(foldCase(match.id), match);
  }

  return inListOrder([...matches.values()], entries);
}

/** An insertion shifts the numbers after it, so the title counts first, and the number only for a rewording. */
function matchNumbered(
  entries: ListEntry[],
  source: string,
  known: Map<string, KnownTask>,
  faults: ListFault[],
): EntryMatch[] {
  const unclaimed = new Set([...known.values()].filter((task) => task.source === source));
  const namesakes = groupBy(unclaimed, (task) => titleKey(task.title));

  const ownId = (entry: ListEntry): string => entry.id ?? idFor(entry.title);
  const titled = (title = ""): KnownTask | undefined =>
    namesakes.get(titleKey(title))?.find((task) => unclaimed.has(task));
  const numbered = (entry: ListEntry): KnownTask | undefined => known.get(foldCase(ownId(entry)));
  const found = new Map<ListEntry, KnownTask>();
  const claimed = new Set<KnownTask>();

  function claim(find: (entry: ListEntry) => KnownTask | false | undefined): void {
    for (const entry of entries) {
      const task = !found.has(entry) && find(entry);
      if (!task || claimed.has(task)) continue;
      found.set(entry, task);
      claimed.add(task);
      unclaimed.delete(task);
    }
  }
  claim((entry) => titleKey(numbered(entry)?.title ?? "") === titleKey(entry.title) && numbered(entry));
  claim((entry) => titled(entry.typedTitle));
  claim((entry) => titled(entry.title));
  claim((entry) => {
    const task = numbered(entry);
    // An open item under the number of a finished task, or of another list's, is new work.
    return task?.source === source && !(isFinished(task) && isOpenEntry(entry)) && task;
  });

  function wholeOf({ within }: ListEntry): KnownTask | undefined {
    if (!within) return undefined;
    const task = found.get(within);
    const typed = titleKey(within.typedTitle ?? "");
    return task && titleKey(task.title) === typed ? task : wholeOf(within);
  }

  const taken = new Set(known.keys());
  return entries.map((entry) => {
    const existing = found.get(entry) ?? wholeOf(entry);
    if (existing) return { entry, id: existing.id, existing, isPart: !found.has(entry), dependsOn: [] };

    let id = ownId(entry);
    for (let count = 2; taken.has(foldCase(id)); count++) id = `${ownId(entry)}-${count}`;
    taken.add(foldCase(id));

    const match = { entry, id, dependsOn: [] };
    const message = flawOf(match, undefined, source);
    if (message) faults.push({ line: entry.line, message });
    return match;
  });
}

export function inListOrder<T extends { entry: ListEntry }>(matches: T[], entries: ListEntry[]): T[] {
  const places = new Map(entries.map((entry, index) => [entry, index]));
  return matches.toSorted((a, b) => (places.get(a.entry) ?? 0) - (places.get(b.entry) ?? 0));
}

export function titleKey(title: string): string {
  return foldCase(collapseSpaces(title)).replace(/^\\?\* |\.$/g, "");
}

/** The digest tells apart titles that start alike, or have no Latin letters. */
function idFor(title: string): string {
  return `${slug(title, "task", SLUG_LENGTH)}-${digest(titleKey(title), 6)}`;
}

function flawOf(
  { entry, existing }: EntryMatch,
  twin: EntryMatch | undefined,
  source: string,
): string | undefined {
  if (entry.title === "") return "This task has no title.";
  if (entry.id !== undefined && !ID.test(entry.id)) {
    return `${quoteExcerpt(entry.id)} cannot be an id. Use up to 100 letters, digits, hyphens and underscores.`;
  }
  if (twin && entry.id !== undefined) {
    return `The id ${entry.id} is also that of ${twin.entry.file ?? `line ${twin.entry.line}`}.`;
  }
  if (!isOpenEntry(entry)) return undefined;
  if (twin && !twin.entry.isTicked)
    return `Line ${twin.entry.line} has the same title. Reword one, or give it an id.`;

  // Only the list that made an unfinished task may reword it. Otherwise this is new work under an old id.
  if (!existing || entry.id === undefined || titleKey(existing.title) === titleKey(entry.title))
    return undefined;
  if (existing.source === source && !isFinished(existing)) return undefined;
  return `The id ${existing.id} belongs to another task, ${quoteExcerpt(existing.title)}. Choose another.`;
}

function linkDependencies(matches: EntryMatch[], known: Map<string, KnownTask>, faults: ListFault[]): void {
  const byId = new Map(matches.map((match) => [foldCase(match.entry.id ?? match.id), match]));
  const byTitle = new Map<string, EntryMatch | "several">();
  for (const match of matches) {
    const key = titleKey(match.entry.title);
    byTitle.set(key, byTitle.has(key) ? "several" : match);
  }
  const onFile = new Map<string, KnownTask | undefined>();
  for (const task of known.values()) {
    const key = titleKey(task.title);
    onFile.set(key, onFile.has(key) ? undefined : task);
  }

  /** The ids to wait for: none for what was ticked off before it became a task. */
  function find(text: string): string[] | undefined {
    const name = text.trim().replace(/^["'`#[“‘]{1,3}|["'`\]”’]{1,3}$/g, "");
    const match = byId.get(foldCase(name)) ?? byTitle.get(titleKey(text)) ?? byTitle.get(titleKey(name));
    if (match === "several") return undefined;
    if (match) return !isOpenEntry(match.entry) && !match.existing ? [] : [match.id];

    const task = known.get(foldCase(name)) ?? onFile.get(titleKey(name));
    if (task) return [task.id];
    return /^(|-|none|nothing)$/i.test(name) ? [] : undefined;
  }

  const byEntry = new Map(matches.map((match) => [match.entry, match]));
  function idsBefore({ after = [] }: ListEntry): string[] {
    const lists = new Set([after]);
    const ids: string[] = [];
    for (const list of lists) {
      for (const entry of list) {
        const match = byEntry.get(entry);
        if (match && (match.existing || isOpenEntry(entry))) ids.push(match.id);
        else if (entry.after) lists.add(entry.after);
      }
    }
    return ids;
  }

  for (const match of matches.filter(({ entry, isPart }) => isOpenEntry(entry) && !isPart)) {
    const ids = match.entry.needs.flatMap(({ text, line }) =>
      (find(text) ? [text] : text.split(/[,;]/)).flatMap((name) => {
        const found = find(name);
        const message = `The dependency ${quoteExcerpt(name.trim())} is not the id or title of exactly one task.`;
        if (!found) faults.push({ file: match.entry.file, line, message });
        return found ?? [];
      }),
    );
    match.dependsOn = [...new Set([...idsBefore(match.entry), ...ids])];
  }
}

function inDependencyOrder(matches: EntryMatch[], faults: ListFault[]): EntryMatch[] {
  const byId = new Map(matches.map((match) => [match.id, match]));
  const { order, cycles } = dependencyOrder(new Map(matches.map(({ id, dependsOn }) => [id, dependsOn])));

  for (const { name, shown } of cycles) {
    faults.push({
      file: byId.get(name)?.entry.file,
      line: byId.get(name)?.entry.line ?? 1,
      message: `This task would wait for itself: ${shown}.`,
    });
  }
  return order.flatMap((id) => byId.get(id) ?? []);
}
