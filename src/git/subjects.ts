import { cut } from "../base/wording.ts";
import { type Convention, commonestFirst, PREFIX, USUAL_TYPES } from "./convention.ts";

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
const NO_DEED =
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
export function deedIn(closingWords: string): string | undefined {
  const [line = ""] = plainLines(closingWords)
    .map((each) => each.replace(PLEASANTRY, ""))
    .filter(Boolean);
  const [sentence = ""] = line.split(/(?<=[.!?])\s+(?=\p{Lu})/u);
  const deed = sentence.replace(/^I(?:['’]ve| have)? (?:now |also )?(\p{Ll})(?=\w+ed\b)/u, (_, first) =>
    first.toUpperCase(),
  );

  const isUsable =
    /^\p{L}\S* +\S/u.test(deed) && deed.length <= 100 && !/[:?]$/.test(deed) && !NO_DEED.test(deed);
  return isUsable ? deed.replace(/[.!]+$/, "") : undefined;
}

/** The lines of an agent's closing words that may be meant as a subject: the first, and those with a type. */
export function subjectsOffered(closingWords: string): string[] {
  const lines = plainLines(closingWords).map((line) => line.replace(/^(commit )?(subject|message): */i, ""));
  const isOffer = (line: string, index: number): boolean =>
    index === 0
      ? /^[^{]\S* +\S/.test(line) && !NO_DEED.test(line)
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
