import type { ListEntry, ListFault } from "./entry.ts";
import { excessOf, LIST_BYTES, readTaskList } from "./list.ts";
import { blocksOf } from "./markdown.ts";
import { type KnownTask, matchEntries } from "./match.ts";

const BOX_LINE = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[ ?\]/m;
const MOST_TASKS_NAMED = 100;

interface Proposal {
  text: string;
  entries: ListEntry[];
  faults: ListFault[];
}

export function planningPrompt(goal: string, unfinished: KnownTask[]): string {
  const known = unfinished.slice(0, MOST_TASKS_NAMED).map(({ id, title }) => `${id}: ${title}`);
  return [
    "Split the goal below into tasks for coding agents. Read the repository first, and change nothing.",
    "Each task is done by an agent that sees only that task, and is checked, reviewed and merged by itself. So it must leave the tests passing, and say all that its agent needs. Tasks run side by side unless one depends on another: add a dependency where one needs another's code or edits the same lines. Prefer few tasks.",
    "Answer with a Markdown checklist in this form, with your own words for what stands in angle brackets:",
    [
      "- [ ] <title, under 72 characters> (id: <short-name>)",
      "  <what to do and where, in as many indented lines as it takes>",
      "  - done when: <something a reviewer can verify; repeat this line for each>",
      "  - depends on: <ids parted by commas; leave this line out if there are none>",
    ].join("\n"),
    'After it, under a heading "Assumptions", list without boxes what you took for granted where the goal and the code leave it open, and repeat each in the tasks that rest on it. Under a heading "Questions", list what only a person can decide. Write nothing else.',
    ...(known.length > 0
      ? [
          `These tasks exist already. Do not repeat them, but depend on them where needed:\n${known.join("\n")}`,
        ]
      : []),
    `The goal:\n${goal}`,
  ].join("\n\n");
}

/** The checklist in an agent's answer, held to the rules of `task add --from-file`. */
export function readProposal(answer: string, tasks: KnownTask[]): Proposal {
  const refused = (message: string): Proposal => ({ text: "", entries: [], faults: [{ line: 1, message }] });
  if (Buffer.byteLength(answer) > LIST_BYTES) return refused(`The answer is over ${LIST_BYTES / 1024} kB.`);

  const excess = excessOf(answer.split(/\r\n?|\n/));
  if (excess) return refused(excess.message);

  const text = `${unfenced(answer).trim()}\n`;
  if (!BOX_LINE.test(text)) return { ...refused("There is no open item, `- [ ] title`."), text };

  const { entries, faults, ids } = readTaskList("plan.md", text);
  // No task has the empty source, so an id that any of them has is taken.
  return { text, entries, faults: [...faults, ...matchEntries(entries, "", tasks, ids).faults] };
}

/** Models like to put a file into a code fence, where nothing is a task. */
function unfenced(answer: string): string {
  const blocks = blocksOf(answer).children;
  const textOf = ({ position }: (typeof blocks)[number]): string =>
    answer.slice(position?.start.offset, position?.end.offset);
  if (blocks.some((block) => block.type === "list" && BOX_LINE.test(textOf(block)))) return answer;

  const fenced = blocks.flatMap((block) =>
    block.type === "code" && BOX_LINE.test(block.value) ? block.value : [],
  );
  return fenced.length > 0 ? fenced.join("\n\n") : answer;
}
