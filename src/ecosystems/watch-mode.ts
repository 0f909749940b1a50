import { posix } from "node:path";
import { globMatcher } from "../base/glob.ts";
import type { ProjectFiles } from "./ecosystem.ts";
import { type Package, readMembers, readPackage } from "./js-packages.ts";
import { filesIn } from "./project-files.ts";
import { commandFor, shellWord } from "./shell-text.ts";
import { commandsIn, pathFrom, splitOptions } from "./shell-words.ts";

const WORD = /(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;&|()])+/gs;
const SIMPLE_COMMAND = /(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|>&|[^\n;&|()])+/gs;
const LEAD_IN = /^(\w+=.*|-.*|env|time|exec|npx|bunx|corepack|cross-env|dotenv|c8|nyc|xvfb-run)$/s;

const WATCH = /^--watch(All|-all)?(=true)?$/;
const WATCH_OR_W = /^(--watch(=true)?|-w)$/;

interface Runner {
  /** The options that make it watch. */
  watches: RegExp;
  /** The subcommand that watches unless it is told otherwise. */
  always?: string;
  /** The files in which watching can be set too. */
  settings?: string[];
  /** The option that overrides those. */
  once?: string;
}

const named = (names: string[], endings: string): string[] =>
  names.flatMap((name) => endings.split(" ").map((ending) => `${name}.${ending}`));

const RUNNERS = new Map<string, Runner>([
  ["jest", { watches: WATCH }],
  ["react-scripts", { watches: WATCH }],
  ["craco", { watches: WATCH }],
  ["vue-cli-service", { watches: WATCH }],
  [
    "vitest",
    {
      watches: WATCH_OR_W,
      settings: named(["vitest.config", "vite.config"], "ts mts js mjs"),
      once: "--run",
    },
  ],
  [
    "mocha",
    { watches: WATCH_OR_W, settings: named([".mocharc"], "json jsonc js cjs yml yaml"), once: "--no-watch" },
  ],
  ["_mocha", { watches: WATCH_OR_W }],
  ["ava", { watches: WATCH_OR_W }],
  ["tap", { watches: WATCH_OR_W }],
  ["tsc", { watches: WATCH_OR_W }],
  ["node", { watches: /^--watch(-path=.*|-preserve-output)?$/ }],
  ["tsx", { watches: /^(--)?watch$/ }],
  ["bun", { watches: WATCH }],
  [
    "karma",
    { watches: /^--(no-single-run|single-run=false|auto-watch)$/, always: "start", once: "--single-run" },
  ],
  ["ng", { watches: WATCH, always: "test", once: "--watch=false" }],
]);

/** How each package manager runs shell text as it would run a script. */
const AS_SCRIPT = new Map([
  ["npm", "exec -c"],
  ["pnpm", "exec sh -c"],
  ["yarn", "exec -- sh -c"],
  ["bun", "run sh -c"],
]);
const FOLDER_OPTIONS = ["--prefix", "-C", "--dir", "--cwd"];
const MEMBER_OPTIONS = ["--workspace", "--filter", "-F"];

interface Scope {
  files: ProjectFiles;
  folder: string;
  /** The scripts that led here, so that a circle ends. */
  callers: string[];
}

/**
 * The command, made to run once. An option added at its end would reach only the last program of a script, and some
 * runners have none that undoes `--watch`. So a script that watches is written out, less what makes it watch.
 */
export function withoutWatching(command: string, files: ProjectFiles, folder = ""): Promise<string> {
  return rewrite(command, { files, folder: folder || ".", callers: [] });
}

async function rewrite(script: string, outer: Scope): Promise<string> {
  const folders = [outer.folder];
  let [result, end] = ["", 0];

  for (const { 0: text, index } of script.matchAll(SIMPLE_COMMAND)) {
    const between = script.slice(end, index);
    for (const mark of between) {
      if (mark === "(") folders.unshift(folders[0] ?? outer.folder);
      if (mark === ")") folders.shift();
    }
    const folder = folders[0] ?? outer.folder;
    const [program, operand] = commandsIn(text)[0] ?? [];
    if (program === "cd" && operand) folders[0] = pathFrom(folder, operand);

    const once = await rewriteCommand(text.match(WORD) ?? [], { ...outer, folder });
    result += between + (once === undefined ? text : text.replace(text.trim(), () => once));
    end = index + text.length;
  }
  return result + script.slice(end);
}

/** Undefined if it does not watch. `words` are as written, with their quotes. */
async function rewriteCommand(words: string[], scope: Scope): Promise<string | undefined> {
  const at = words.findIndex((word) => !LEAD_IN.test(word));
  const program = posix.basename(words[at] ?? "");
  if (AS_SCRIPT.has(program)) {
    const inlined = await rewriteScriptCall(words.slice(0, at + 1), words.slice(at + 1), scope);
    if (inlined !== undefined) return inlined;
  }
  if (/^(run-s|run-p|npm-run-all)$/.test(program)) return rewriteSeveral(words.slice(at + 1), scope);

  const launches = AS_SCRIPT.has(program) || program === "node";
  const nameOf = (word = ""): string => posix.basename(word).replace(/\.[cm]?js$/, "");
  const launched = launches ? words.findIndex((word, index) => index > at && RUNNERS.has(nameOf(word))) : -1;
  const start = launched === -1 ? at : launched;
  const args = await argsForOnce(nameOf(words[start]), words.slice(start + 1), scope);
  return args && [...words.slice(0, start + 1), ...args].join(" ");
}

async function argsForOnce(name: string, args: string[], scope: Scope): Promise<string[] | undefined> {
  const runner = RUNNERS.get(name);
  if (!runner || (name === "node" && !args.includes("--test") && !args[0]?.startsWith("--watch")))
    return undefined;

  const { watches, always, settings = [], once } = runner;
  const kept = args.filter(
    (arg, index) => !watches.test(arg) && !(arg === "true" && watches.test(args[index - 1] ?? "")),
  );
  if (args.some((arg, index) => arg === "false" && watches.test(args[index - 1] ?? ""))) return undefined;
  if (name === "vitest" && /^(watch|dev)$/.test(kept[0] ?? "")) return ["run", ...kept.slice(1)];

  const texts = await Promise.all(settings.map(filesIn(scope.files, scope.folder).text));
  const isSet = texts.some((text) => /\bwatch["']?: *true/.test(text));
  const isOnce = kept.some((arg) =>
    /^(run|--run|--no-watch|--watch=false|--single-?run(=true)?)$/i.test(arg),
  );
  if (once && !isOnce && (isSet || (always && kept[0] === always))) return [...kept, once];
  return kept.length < args.length ? kept : undefined;
}

/** `launcher` ends with the package manager. */
async function rewriteScriptCall(
  launcher: string[],
  args: string[],
  scope: Scope,
): Promise<string | undefined> {
  const tool = posix.basename(launcher.at(-1) ?? "");
  const call = await scriptCall(tool, commandsIn(args.join(" "))[0] ?? [], scope);
  if (!call) return undefined;

  // npm passes on only what follows `--`. The others pass on all that follows the script's name.
  const rest = args.slice(args.indexOf(call.word) + 1);
  const passed = rest.includes("--") ? rest.slice(rest.indexOf("--") + 1) : tool === "npm" ? [] : rest;

  let changed = false;
  const commands: string[] = [];
  for (const { folder, scripts } of call.packages) {
    const caller = `${folder}\0${call.script}`;
    if (scope.callers.includes(caller)) return undefined;

    for (const name of [`pre${call.script}`, call.script, `post${call.script}`].filter((each) =>
      scripts.has(each),
    )) {
      const body = [scripts.get(name), ...(name === call.script ? passed : [])].join(" ");
      const once = await rewrite(body, { ...scope, folder, callers: [...scope.callers, caller] });
      changed ||= once !== body;

      const command = `${launcher.join(" ")} ${AS_SCRIPT.get(tool)} ${shellWord(once)}`;
      commands.push(folder === scope.folder ? command : `(${commandFor(folder, scope.folder, command)})`);
    }
  }
  return changed ? joined(commands) : undefined;
}

/** The script that a package manager is asked to run, and the packages that have it. */
async function scriptCall(tool: string, args: string[], { files, folder }: Scope) {
  const memberOptions = tool === "npm" ? [...MEMBER_OPTIONS, "-w"] : MEMBER_OPTIONS;
  const { operands, values, flags } = splitOptions(args, [...FOLDER_OPTIONS, ...memberOptions]);
  const selectors = values(memberOptions);
  if (operands[0] === "workspace") selectors.push(...operands.splice(0, 2).slice(1));

  const word = operands.find((each) => !/^(run|run-script|workspaces|foreach)$/.test(each));
  if (word === undefined || (tool === "bun" && operands[0] === "test")) return undefined;
  const script = word === "t" ? "test" : word;

  const home = pathFrom(folder, values(FOLDER_OPTIONS).at(-1) ?? ".");
  const inAll =
    operands[0] === "workspaces" || flags.some((flag) => /^(--workspaces|--?ws|-r|--recursive)$/.test(flag));
  const isSelected = ({ folder, fields }: Package): boolean =>
    selectors.length === 0 ||
    selectors.some((each) => [String(fields.name), folder].some((name) => globMatcher(each || ".")(name)));
  const packages =
    inAll || selectors.length > 0
      ? (await readMembers(filesIn(files, home)))
          .filter(isSelected)
          .map((member) => ({ ...member, folder: pathFrom(home, member.folder) }))
      : [await readPackage(files, home)];
  return { word, script, packages: packages.filter(({ scripts }) => scripts.has(script)) };
}

/** npm-run-all takes globs, in which `:` divides as `/` does. */
async function rewriteSeveral(args: string[], scope: Scope): Promise<string | undefined> {
  const asPath = (name: string): string => name.replaceAll(":", "/");
  const all = [...(await readPackage(scope.files, scope.folder)).scripts.keys()];
  const calls = (commandsIn(args.join(" "))[0] ?? [])
    .filter((glob) => /^[^-]/.test(glob))
    .flatMap((glob) => all.filter((name) => globMatcher(asPath(glob))(asPath(name))))
    .map((name) => `npm run ${shellWord(name)}`);

  const script = joined(calls);
  const once = await rewrite(script, scope);
  return once === script ? undefined : once;
}

function joined(commands: string[]): string {
  return commands.length > 1 ? `( ${commands.join(" && ")} )` : commands.join("");
}
