import type { Entry } from "./table.ts";

/** Commands that serve one purpose. */
export interface CommandGroup {
  heading: string;
  entries: Entry[];
}

/** What someone who works alone needs. With their summaries they fit one screen. */
const EVERYDAY: Record<string, string[]> = {
  Start: ["run", "plan", "task add", "agent ask"],
  Follow: ["status", "task list", "job logs", "task diff", "dashboard"],
  Finish: ["resume", "task land", "task revert", "task discard"],
  Upkeep: ["stats", "gc", "doctor"],
};

/** A word here stands for all the commands that begin with it, but for those that a longer name claims. */
const FOR_ANYONE: Record<string, string[]> = {
  "Look closer, or change course": [
    ...["amend", "gate", "open", "export", "pick", "takeover", "import"].map((verb) => `task ${verb}`),
    "status task",
    "status project",
    "job",
    "events",
    "watch",
  ],
  "Set up": ["init", "project", "setup", "completion"],
  "Choose and ask agents": ["agent", "pipe", "scout", "memory"],
  "Run workflows, and have agents delegate": ["workflow", "orchestrate", "job kill", "job open", "job close"],
  "Spread work over machines": ["board", "worker", "sync", "conflict", "log"],
};

const FOR_TEAMS: Record<string, string[]> = {
  "Hand tasks round a team of agents": ["task", "behavioral-review", "focus-check", "linear"],
  "Give agents lasting seats": [
    "spawn",
    "seat",
    "status seat",
    "open",
    "guide",
    "describe",
    "checkpoint",
    "handover",
    "mcp",
  ],
  "Send mail between seats": [
    "inbox",
    "thread",
    "status thread",
    "post",
    "receipt",
    "result",
    "message",
    "address-book",
  ],
  "Keep seats in terminal panes": ["bind", "attach", "application", "notify", "hook", "pi", "multiplexer"],
};

export function isEveryday(name: string): boolean {
  return Object.values(EVERYDAY).some((names) => names.includes(name));
}

export function isForTeams(name: string): boolean {
  return Object.hasOwn(FOR_TEAMS, headingOf(name) ?? "");
}

export function everydayGroups(entries: Entry[]): CommandGroup[] {
  return groupsOf(EVERYDAY, (_, names) =>
    names.flatMap((name) => entries.filter((each) => each.name === name)),
  );
}

/** All that are not for every day, with those for teams last. */
export function furtherGroups(entries: Entry[]): CommandGroup[] {
  return groupsOf({ ...FOR_ANYONE, ...FOR_TEAMS }, (heading) =>
    entries.filter(({ name }) => headingOf(name) === heading),
  );
}

function groupsOf(
  groups: Record<string, string[]>,
  entriesOf: (heading: string, names: string[]) => Entry[],
): CommandGroup[] {
  return Object.entries(groups)
    .map(([heading, names]) => ({ heading, entries: entriesOf(heading, names) }))
    .filter(({ entries }) => entries.length > 0);
}

function headingOf(name: string): string | undefined {
  if (isEveryday(name)) return undefined;

  const groups = Object.entries({ ...FOR_ANYONE, ...FOR_TEAMS });
  const claiming = (words: string | undefined): string | undefined =>
    groups.find(([, names]) => names.some((each) => each === words))?.[0];
  return claiming(name) ?? claiming(name.split(" ")[0]);
}
