import { cut } from "../base/wording.ts";
import { listOfCommits } from "./git.ts";
import { filesAtTop, readFileAt } from "./repository.ts";

/** How a repository writes the subjects of its commits. */
interface Convention {
  /** `type` is Conventional Commits, and `area` is a part of the code before a colon. */
  prefix?: "type" | "area";
  /** The only types allowed. */
  types?: string[];
  /** The scopes or areas in use, the commonest first. */
  scopes: string[];
  /** A type needs a scope: any, or one of `scopes`. */
  scoped?: "any" | "listed";
  /** The first letter after the prefix. */
  initial?: "lower" | "upper";
  longest?: number;
}

const USUAL_TYPES = "feat fix docs test refactor perf build ci chore style revert".split(" ");
const PREFIX = /^([\w./-]+)(?:\(([^()]+)\))?!?: +(?=\S)/;

const COMMITLINT_FILE = /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+)$/;
const READ_COMMITS = 50;
// Fewer commits than these show no habit.
const FEWEST_FOR_HABIT = 3;
const FEWEST_FOR_LENGTH = 20;

/** As of `commit`. The settings of commitlint outrank the history. They are read as text, and never run. */
export async function readConvention(repo: string, commit: string): Promise<Convention> {
  const [subjects, settings] = await Promise.all([
    listOfCommits(
      repo,
      ["log", "-z", "--no-merges", `--max-count=${READ_COMMITS}`, "--format=%s", commit, "--"],
      [commit],
    ),
    commitlintSettings(repo, commit),
  ]);
  const habits = conventionOfHistory(subjects);
  return settings === undefined ? habits : withCommitlint(habits, settings);
}

async function commitlintSettings(repo: string, commit: string): Promise<string | undefined> {
  const names = await filesAtTop(repo, commit);
  const file = names.find((name) => COMMITLINT_FILE.test(name));
  if (file) return readFileAt(repo, commit, file);

  const manifest = names.includes("package.json")
    ? await readFileAt(repo, commit, "package.json")
    : undefined;
  return manifest?.match(/"commitlint"\s*:\s*\{.*/s)?.[0];
}

export function conventionOfHistory(history: string[]): Convention {
  const subjects = history.filter((subject) => !/^(Revert "|Initial commit$|v?\d+\.\d+\S*$)/i.test(subject));
  const prefixes = subjects.map((subject) => PREFIX.exec(subject)).filter((match) => match !== null);
  const typed = prefixes.filter(([, word = ""]) => USUAL_TYPES.includes(word));
  const areMost = (some: unknown[], share = 0.6): boolean =>
    some.length > 0 && some.length >= subjects.length * share;
  const isHabit = (some: unknown[], share?: number): boolean =>
    some.length >= FEWEST_FOR_HABIT && areMost(some, share);

  const prefix = areMost(typed, 0.5) ? "type" : isHabit(prefixes) ? "area" : undefined;
  const scopes = commonestFirst(
    prefixes.flatMap(([, word, scope]) => (prefix === "area" ? word : scope) ?? []),
  );

  const starting = (letter: RegExp): string[] =>
    subjects.filter((subject) => letter.test(subject.replace(PREFIX, "")));
  const [lower, upper] = [isHabit(starting(/^\p{Ll}/u), 0.8), isHabit(starting(/^\p{Lu}/u), 0.8)];
  const fits = (limit: number): boolean => subjects.every(({ length }) => length <= limit);
  return {
    prefix,
    scopes,
    scoped: isHabit(
      typed.filter(([, , scope]) => scope),
      0.9,
    )
      ? "any"
      : undefined,
    initial: upper ? "upper" : lower || prefix === "type" ? "lower" : undefined,
    longest: subjects.length >= FEWEST_FOR_LENGTH ? [50, 72].find(fits) : undefined,
  };
}

export function withCommitlint(habits: Convention, settings: string): Convention {
  const text = settings.replace(/\/\*.*?\*\/|(^|\s)(\/\/|#)[^\n]*/gs, " ");
  const values = (name: string, when = "always"): string[] | undefined => {
    const rule = new RegExp(`${name}["']?\\s*:(.*?)(?=[\\w-]+["']?\\s*:|\\}|$)`, "s").exec(text)?.[1];
    const [level = "0", applies, ...rest] = rule?.match(/\w[\w./-]*/g) ?? [];
    return /^0$|Disabled$/.test(level) || applies !== when ? undefined : rest;
  };
  const listed = (name: string): string[] | undefined => (values(name)?.length ? values(name) : undefined);

  const isAngular = text.includes("config-angular");
  const types =
    listed("type-enum") ?? (isAngular ? USUAL_TYPES.filter((type) => type !== "chore") : undefined);
  const limit = Number(values("header-max-length")?.[0]) || undefined;
  if (!types && !/conventional|type-empty/.test(text)) return { ...habits, longest: limit ?? habits.longest };

  const scopes = listed("scope-enum");
  const needsScope = values("scope-empty", "never") !== undefined || habits.scoped !== undefined;
  const cases = values("subject-case");
  return {
    prefix: "type",
    types,
    scopes: scopes ?? habits.scopes,
    scoped: needsScope ? (scopes ? "listed" : "any") : undefined,
    initial: cases?.includes("sentence-case") && !cases.includes("lower-case") ? "upper" : "lower",
    longest: limit ?? (isAngular ? 72 : 100),
  };
}

function commonestFirst(words: string[]): string[] {
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([word]) => word);
}

const TYPE_OF_WORDS: [type: string, words: RegExp][] = [
  ["fix", /^(fix|repair|correct|mend|resolv|prevent|stop|avoid|handl|address)/i],
  ["docs", /^(document|describe|explain)/i],
  ["test", /^(test|cover|(add|write)\w* (an? |more )?(\w+ )?tests?)\b/i],
  ["refactor", /^(refactor|renam|mov(e|ed)\b|extract|simplif|split|clean|tidy)/i],
  ["perf", /^(speed|optimi[sz])/i],
  ["chore", /^(bump|upgrad|releas)/i],
  ["feat", /^(add|implement|support|creat|introduc|allow|let\b|build|show|offer)/i],
];
const TYPE_OF_PATHS: [type: string, paths: RegExp][] = [
  ["docs", /(^|\/)docs?\/|\.(md|mdx|rst|adoc)$/i],
  ["test", /(^|\/)(tests?|__tests__|spec)\/|[._](test|spec)\.\w+$/],
  ["ci", /^\.(github\/workflows|circleci)\/|^\.gitlab-ci\.yml$/],
];
const GENERIC_FOLDER = /^(src|lib|packages|apps|crates|internal|pkg|cmd)$/;
const PLEASANTRY = /^((all )?done|ok(ay)?|sure|great|perfect|finished|fixed|summary|subject)\s*[.!:,—-]+\s*/i;
const NAMES_NO_CHANGE =
  /^(all|everything|here|nothing|no|sorry|let me|now|it|this|that|there|i|i'\w+|you|summary|done|(the )?(tests?|checks?|work|task|changes?|fix) (now |still )?(pass\w*|is|are|made))\b/i;

/** `text` as the repository would write it, for a change to `paths`. What a subject has no room for goes below it. */
export function conformMessage(text: string, convention: Convention, paths: string[]): string {
  const [line = "", ...body] = text.trim().split(/\r?\n/);
  const { prefix, words } = splitPrefix(line.trim(), convention, paths);
  const sentence = prefix ? words.replace(/(?<!\.)\.+$/, "") : words;
  const whole = prefix + withInitial(sentence, convention.initial);

  const subject = shortened(whole, convention.longest ?? Infinity, prefix.length);
  const rest =
    subject === whole ? body : ["", line.replace(/(.{1,72})(?:\s+|$)/gu, "$1\n").trimEnd(), ...body];
  return [subject, ...rest].join("\n");
}

/** The usual ways to write `text`, for a hook whose rule neither the history nor any settings show. */
export function otherForms(text: string, convention: Convention, paths: string[]): string[] {
  const typed: Convention = {
    ...convention,
    prefix: "type",
    initial: "lower",
    longest: convention.longest ?? 72,
  };
  const bare = text.replace(PREFIX, "");
  const forms: [string, Convention][] = [
    [text, typed],
    [bare, { ...typed, scoped: convention.scoped ?? "any" }],
    [bare.toLowerCase(), { ...typed, longest: 50 }],
    [bare, { ...typed, initial: "upper" }],
    [bare, { ...typed, types: ["chore"] }],
    [bare, { ...typed, prefix: "area" }],
    [bare.replace(/\.$/, ""), { scopes: [], initial: "upper", longest: 50 }],
  ];
  return forms.map(([words, form]) => conformMessage(words, form, paths));
}

/** The first sentence of an agent's closing words, if it says what was done. */
export function changeSummaryIn(closingWords: string): string | undefined {
  const [line = ""] = plainLines(closingWords)
    .map((each) => each.replace(PLEASANTRY, ""))
    .filter(Boolean);
  const [sentence = ""] = line.split(/(?<=[.!?])\s+(?=\p{Lu})/u);
  const summary = sentence.replace(/^I(?:['’]ve| have)? (?:now |also )?(\p{Ll})(?=\w+ed\b)/u, (_, first) =>
    first.toUpperCase(),
  );

  const isUsable =
    /^\p{L}\S* +\S/u.test(summary) &&
    summary.length <= 100 &&
    !/[:?]$/.test(summary) &&
    !NAMES_NO_CHANGE.test(summary);
  return isUsable ? summary.replace(/[.!]+$/, "") : undefined;
}

/** The lines of an agent's closing words that may be meant as a subject: the first, and those with a type. */
export function subjectsOffered(closingWords: string): string[] {
  const lines = plainLines(closingWords).map((line) => line.replace(/^(commit )?(subject|message): */i, ""));
  const isOffer = (line: string, index: number): boolean =>
    index === 0
      ? /^[^{]\S* +\S/.test(line) && !NAMES_NO_CHANGE.test(line)
      : USUAL_TYPES.includes(PREFIX.exec(line)?.[1] ?? "");
  return lines
    .filter(isOffer)
    .filter(({ length }) => length <= 200)
    .slice(0, 3);
}

function plainLines(text: string): string[] {
  return cut(text, 4000)
    .split("\n")
    .filter((line) => !line.startsWith("```"))
    .map((line) =>
      line
        .replace(/\p{Cc}\[[\d;]*m/gu, "")
        .replace(/\p{Cc}/gu, " ")
        .replaceAll("**", "")
        .trim(),
    )
    .map((line) => line.replace(/^(#+|[-*>]) +/, "").replace(/^([`"'])([^`"']*)\1$/, "$2"))
    .filter(Boolean);
}

function splitPrefix(
  line: string,
  convention: Convention,
  paths: string[],
): { prefix: string; words: string } {
  const [given = "", word = "", scope] = PREFIX.exec(line) ?? [];
  const words = line.slice(given.length);
  if (convention.prefix === undefined) return { prefix: given, words };
  if (convention.prefix === "area") return { prefix: given || `${scopeOf(paths, convention)}: `, words };

  const allowed = convention.types ?? USUAL_TYPES;
  const isType = [...allowed, ...USUAL_TYPES].includes(word.toLowerCase());
  const wanted = [isType ? word.toLowerCase() : typeOf(line, paths), "chore", "fix"];
  const type = wanted.find((each) => allowed.includes(each)) ?? allowed[0];
  const within = (isType && scope) || (convention.scoped && scopeOf(paths, convention));
  const breaking = isType && given.includes("!:") ? "!" : "";
  return { prefix: `${type}${within ? `(${within})` : ""}${breaking}: `, words: isType ? words : line };
}

function typeOf(line: string, paths: string[]): string {
  const byPaths = TYPE_OF_PATHS.find(
    ([, kind]) => paths.length > 0 && paths.every((path) => kind.test(path)),
  );
  return (byPaths ?? TYPE_OF_WORDS.find(([, words]) => words.test(line)))?.[0] ?? "fix";
}

/** A scope in use that the paths name, or else the folder or file that most of them are in. */
function scopeOf(paths: string[], { scopes, scoped }: Convention): string {
  const stems = paths.map((path) => path.replace(/(?<=[^/])\.[^/]*$/, "").toLowerCase());
  const known = stems.flatMap((stem) =>
    scopes.filter((scope) => `/${stem}/`.includes(`/${scope.toLowerCase()}/`)),
  );
  const own = stems.flatMap((stem) => stem.split("/").find((name) => !GENERIC_FOLDER.test(name)) ?? []);
  const otherwise = scoped === "listed" ? scopes[0] : commonestFirst(own)[0]?.replace(/^\.|[^\w.-]/g, "");
  return commonestFirst(known)[0] ?? (otherwise || "all");
}

/** A name such as `API` or `parseDate` keeps its letters. */
function withInitial(words: string, initial: Convention["initial"]): string {
  if (initial === undefined) return words;
  return words.replace(/^\p{L}\p{Ll}*(?=[\s,:-]|$)/u, (word) =>
    initial === "lower" ? word.toLowerCase() : word.replace(/^./u, (first) => first.toUpperCase()),
  );
}

function shortened(subject: string, longest: number, prefixLength: number): string {
  if (subject.length <= longest) return subject;
  const lastSpace = subject.lastIndexOf(" ", longest);
  const start = lastSpace > prefixLength ? subject.slice(0, lastSpace) : cut(subject, longest, "");
  return start.replace(/[\s.,;:]+$/, "");
}
