import { isOpenEntry, type ListFault, paragraphs, refusedList, type TaskList } from "./entry.ts";
import type { Checklist } from "./markdown.ts";
import { itemLabel, type Line } from "./markdown-item.ts";
import {
  type NumberedItem,
  type NumberedList,
  type Numbering,
  putInSequence,
  readNumbered,
} from "./numbered.ts";

const NUMBER = String.raw`T-?\d{3,4}(?:[a-z]|\.\d{1,3})?`;
const NUMBERING: Numbering = {
  label: new RegExp(String.raw`^(?:\*\*)?\[?(${NUMBER})\]?:?(?:\*\*)?:?(?: [-–—])?(?: |$)`),
  mention: String.raw`(?<![a-z\d])${NUMBER}(?![a-z\d])`,
  isDistinct: true,
};
const MARKS = /^(?:\[(?:P|US ?\d+)\] ?)+/;
const PHASE_FACT = /^\*\*(?:Purpose|Goal|Independent Test|Checkpoint)\b/i;
const NO_TASKS = /checklist|validation|criteria|definition of done|notes/i;
const ORDER_WORD = /\b(?:(blocks?|before)|depends? on|blocked by|requires?|needs?|after)\b|(→|->)/gi;

type Heading = Checklist["headings"][number];

export function isSpecKit(checklist: Checklist): boolean {
  const { items, source, headings } = checklist;
  const isNumbered = (text: string): boolean => NUMBERING.label.test(text);
  return (
    items.some((item) => isNumbered(itemLabel(item, source))) ||
    headings.some(({ text }) => isNumbered(text)) ||
    numberedProse(checklist).length > 1
  );
}

/** Lines of text and rows of tables that begin as a task does. Each `text` is that number. */
function numberedProse({ tree, source }: Checklist): Line[] {
  return tree.children
    .filter(({ type }) => type === "paragraph" || type === "table")
    .flatMap((node) => source.linesOf(node))
    .flatMap(({ line, text }) => {
      const number = NUMBERING.label.exec(text.replace(/^[\s|]*(?:\[.?\][\s|]*)?/, ""))?.[1];
      return number ? { line, text: number } : [];
    });
}

/** Tasks go in the written order, phase by phase. Neighbours that are marked `[P]` go side by side. */
export function readSpecKit(checklist: Checklist, file: string): TaskList {
  const list = readNumbered(checklist, file, NUMBERING);
  const { faults, notes } = list;
  const headingOf = ({ entry }: NumberedItem): Heading | undefined =>
    checklist.headings.findLast(({ line }) => line < entry.line);
  const sections = new Map(list.items.map((item) => [item, headingOf(item)]));

  const unread = checklist.headings.find(({ text }) => {
    const number = NUMBERING.label.exec(text)?.[1];
    return number !== undefined && list.named(number).unknown.length > 0;
  });
  if (unread) {
    return refusedList(
      unread.line,
      "A spec-kit task is not read from a heading. Write `- [ ] T001 title`, and indent its details.",
    );
  }

  const strays = numberedProse(checklist).filter(({ text }) => list.named(text).unknown.length > 0);
  const hasTasks = list.items.some(({ number }) => number);
  for (const { line, text } of hasTasks ? strays : strays.slice(0, 1)) {
    const message = `${text} is not read from a table or from plain text. Write \`- [ ] ${text} title\`.`;
    (hasTasks ? notes : faults).push({ line, message });
  }

  // Before and after its phases, a plan has boxes that ask about the plan itself.
  const withTasks = new Set(list.items.filter(({ number }) => number).map((item) => sections.get(item)));
  const asides = new Set(
    checklist.headings.filter(
      (each) => !withTasks.has(each) && (each.depth === 1 || NO_TASKS.test(each.text)),
    ),
  );
  const items = list.items.filter((item) => {
    const heading = sections.get(item);
    return !heading || !asides.has(heading);
  });
  for (const { line } of [...new Set(sections.values())].flatMap((each) =>
    each && asides.has(each) ? each : [],
  )) {
    notes.push({ line, message: "The boxes under this heading have no task number, and are left out." });
  }

  const parallel = new Set<NumberedItem>();
  const phaseOf = phases(checklist);
  for (const item of items) {
    const { entry } = item;
    const marks = MARKS.exec(entry.title)?.[0] ?? "";
    if (marks.includes("[P]")) parallel.add(item);

    const story = /US ?\d+/.exec(marks)?.[0];
    entry.title = entry.title.slice(marks.length);
    entry.body = paragraphs(entry.body, story && `User story: ${story}`, phaseOf(entry.line));
  }

  const prerequisites = readDependencySection(checklist, list, notes);
  putInSequence(items, (item, [first = item]) => {
    const isFree = (prerequisites.get(item) ?? 0) < first.entry.line;
    return parallel.has(item) && parallel.has(first) && sections.get(item) === sections.get(first) && isFree;
  });
  return { entries: items.map(({ entry }) => entry), faults, notes, ids: "numbers" };
}

/** What the phase around a line says of itself, since a task's agent sees only that task. */
function phases({ headings, tree, source }: Checklist): (line: number) => string | undefined {
  const tops = headings.filter(({ depth }) => depth === 2);
  const topOf = (at: number): Heading | undefined => tops.findLast(({ line }) => line < at);
  const texts = new Map(tops.map((top) => [top, `This is one step of "${top.text}".`]));

  const prose = tree.children
    .filter(({ type }) => type === "paragraph")
    .flatMap((node) => source.linesOf(node));
  for (const { line, text } of prose.filter((each) => PHASE_FACT.test(each.text))) {
    const top = topOf(line);
    if (top) texts.set(top, `${texts.get(top)}\n${text.trim()}`);
  }
  return (line) => {
    const top = topOf(line);
    return top && texts.get(top);
  };
}

/** For each task, the line of the last one that a sentence such as "T008 blocks T009" puts before it. */
function readDependencySection(
  { headings, tree, source }: Checklist,
  list: NumberedList,
  notes: ListFault[],
): Map<NumberedItem, number> {
  const start = headings.find(({ depth, text }) => depth <= 2 && /^\W*(task )?dependenc/i.test(text));
  const prerequisites = new Map<NumberedItem, number>();
  if (!start) return prerequisites;

  const end = headings.find(({ line, depth }) => line > start.line && depth <= start.depth)?.line ?? Infinity;
  for (const { line, text } of source
    .linesOf(tree)
    .filter((each) => each.line > start.line && each.line < end)) {
    let isContrary = false;
    for (const [earlier, later] of statementsIn(text)) {
      const first = new Set(list.named(earlier).found);
      const last = [...first].reduce((most, { entry }) => Math.max(most, entry.line), 0);

      for (const item of list.named(later).found.filter((each) => !first.has(each))) {
        if (last < item.entry.line) prerequisites.set(item, Math.max(last, prerequisites.get(item) ?? 0));
        else isContrary ||= isOpenEntry(item.entry);
      }
    }
    const message =
      "This seems to put a task before an earlier one, but the written order is kept. State it on the task: (depends on T001).";
    if (isContrary) notes.push({ line, message });
  }
  return prerequisites;
}

/** The words on both sides of each "before" or "after", with what must come first in front. */
function statementsIn(text: string): [string, string][] {
  return text.split(/[;|]|\. /).flatMap((clause) => {
    const words = [...clause.matchAll(ORDER_WORD)];
    return words.map((word, index): [string, string] => {
      const left = clause.slice(words[index - 1]?.index ?? 0, word.index);
      const right = clause.slice(word.index, words[index + 1]?.index);
      return (word[1] ?? word[2]) ? [left, right] : [right, left];
    });
  });
}
