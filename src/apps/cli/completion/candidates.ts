import { type Field, flagName, type InputFields, namesTask } from "../../../commands/call/fields.ts";
import type { Entry } from "../../../commands/table.ts";
import { locateDesk } from "../../../desk/locate.ts";
import { findPortfolio } from "../../../desk/portfolio.ts";
import { listProjects } from "../../../desk/projects/project.ts";
import { registeredNames } from "../../../desk/registered-agents.ts";
import { listSeats } from "../../../desk/seats/seat.ts";
import { listTasks, taskName } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import { listRuns } from "../../../engine/records/run.ts";
import { isHalted } from "../../../engine/runs/state.ts";
import { refusalIfReplaced } from "../../../features/resume/find-run.ts";
import { isProject, tasksAround } from "../../../features/tasks/find-task.ts";
import { Store } from "../../../store/store.ts";
import {
  findRoute,
  flagsOf,
  GLOBAL_FIELDS,
  isGlobal,
  nextWords,
  type Token,
  tokenize,
} from "../arguments.ts";

const FLAG_WITH_VALUE = /^--([\w-]+)=/;
const PLAIN_WORD = /^[\p{L}\p{N}_@./=-]+$/u;

type Place = Pick<Context, "cwd" | "env">;

/** What the last of `words`, which may be empty, can become. */
export async function complete(table: Entry[], words: string[], place: Place): Promise<Candidate[]> {
  const begun = words.at(-1) ?? "";
  const candidates = await candidatesAfter(table, words.slice(0, -1), begun, place);
  // A shell may put a word on the line unquoted, and the Desk's names come from files that anyone can write.
  return candidates.filter(({ word }) => word.startsWith(begun) && PLAIN_WORD.test(word));
}

async function candidatesAfter(
  table: Entry[],
  before: string[],
  begun: string,
  place: Place,
): Promise<Candidate[]> {
  const { name, entry, argv } = findRoute(table, before);
  if (argv.includes("--")) return [];

  const fields = (await entry?.load())?.default.input ?? {};
  const flags = flagsOf({ ...fields, ...GLOBAL_FIELDS });
  const tokens = tokenize(argv, fields);

  const desk = (): Store => new Store(locateDesk({ ...place, root: rootIn(tokens) }).root);
  const valuesOf = async (blank: Blank): Promise<Candidate[]> => [
    ...valuesFor(blank, desk),
    ...(await bareIds(blank, begun.replace(FLAG_WITH_VALUE, ""), desk, place)),
  ];
  const valuesOfFlag = async (flag: string): Promise<Candidate[]> => {
    const declared = flags.get(flag);
    return declared ? valuesOf({ name: flag, declared }) : [];
  };

  const [prefix, joinedFlag] = FLAG_WITH_VALUE.exec(begun) ?? [];
  if (joinedFlag)
    return (await valuesOfFlag(joinedFlag)).map((value) => ({ ...value, word: prefix + value.word }));
  if (begun.startsWith("-")) return unusedFlags(flags, tokens);

  const last = tokens.at(-1);
  const awaitsValue =
    last?.kind === "flag" && last.value === undefined && flags.get(last.name)?.kind !== "flag";
  if (awaitsValue) return valuesOfFlag(last.name);

  const nameMayGoOn = tokens.every((token) => token.kind === "flag" && isGlobal(token));
  const blank = nextPositional(fields, tokens, desk);
  return [...(nameMayGoOn ? membersOf(table, name) : []), ...(blank ? await valuesOf(blank) : [])];
}

function rootIn(tokens: Token[]): string | undefined {
  return tokens.filter((token) => token.kind === "flag").find(({ name }) => name === "root")?.value;
}

function valuesFor(blank: Blank, desk: () => Store): Candidate[] {
  if (blank.declared.kind !== "choice") return namesFor(blank, desk);
  return blank.declared.choices.map((word) => ({ word, meaning: "" }));
}

/** The ids that need no project here. They wait for a first letter, or each task would be listed twice. */
async function bareIds(
  { declared, project }: Blank,
  begun: string,
  desk: () => Store,
  place: Place,
): Promise<Candidate[]> {
  if (!namesTask(declared) || project || !/^[^/]+$/.test(begun)) return [];
  return (await tasksAround(desk(), place)).map(({ id, title }) => ({ word: id, meaning: title }));
}

function unusedFlags(flags: Map<string, Field>, tokens: Token[]): Candidate[] {
  const used = new Set(tokens.flatMap((token) => (token.kind === "flag" ? token.name : [])));
  return [...flags]
    .filter(([name, { kind }]) => kind === "list" || !used.has(name))
    .map(([name, { help }]) => ({ word: `--${name}`, meaning: help }));
}

function membersOf(table: Entry[], group: string): Candidate[] {
  return nextWords(table, group).map((word) => {
    const name = `${group} ${word}`.trim();
    const summary = table.find((entry) => entry.name === name)?.summary;
    return { word, meaning: summary ?? nextWords(table, name).join(", ") };
  });
}

function nextPositional(fields: InputFields, tokens: Token[], desk: () => Store): Blank | undefined {
  const words = tokens.flatMap((token) => (token.kind === "word" ? token.text : []));

  for (const [key, declared] of Object.entries(fields).filter(([, { positional }]) => positional)) {
    const blank = { name: flagName(key), declared };
    const word = words.shift();
    if (word === undefined) return blank;

    const isProjectAlone = declared.kind === "task" && isProject(desk(), word);
    if (isProjectAlone && words.shift() === undefined) return { ...blank, project: word };
    if (declared.kind === "task" && declared.several) return blank;
  }
  return undefined;
}

/** A word that Tab can give. */
export interface Candidate {
  word: string;
  meaning: string;
}

/** The field that the next word will fill. `project` is set where a task's first word has been typed. */
interface Blank {
  name: string;
  declared: Field;
  project?: string;
}

/** The Desk's tasks, seats, projects, agents or unfinished runs, where the field takes one. */
function namesFor({ name, declared, project }: Blank, desk: () => Store): Candidate[] {
  if (declared.kind === "task" || declared.byTask === "run") {
    const { rows } = listTasks(desk(), project);
    return rows.map((task) => ({ word: project ? task.id : taskName(task), meaning: task.title }));
  }
  if (takesSeat(name, declared)) {
    return listSeats(desk()).rows.map(({ address }) => ({ word: address, meaning: "" }));
  }
  if (name === "project") {
    return listProjects(desk()).rows.map((each) => ({ word: each.project, meaning: "" }));
  }
  if (takesAgent(name, declared)) {
    const ids = findPortfolio(desk())?.models.map(({ id }) => id) ?? [];
    return [...new Set([...registeredNames(desk()), ...ids])].map((word) => ({ word, meaning: "" }));
  }
  if (name === "run" && declared.positional) {
    const unfinished = listRuns(desk()).rows.filter((run) => !run.end || isHalted(run));
    const resumable = unfinished.filter((run) => !refusalIfReplaced(desk(), run));
    return resumable.map(({ id, title }) => ({ word: id, meaning: title }));
  }
  return [];
}

function takesAgent(name: string, { placeholder, positional }: Field): boolean {
  return ["agent", "reviewer"].includes(name) && (positional || placeholder === "NAME");
}

function takesSeat(name: string, { kind, placeholder, positional }: Field): boolean {
  if (positional) return name === "seat" || name === "address";
  return kind === "actor" || placeholder === "ADDRESS";
}
