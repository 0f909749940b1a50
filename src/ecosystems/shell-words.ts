import { posix } from "node:path";

const TOKEN =
  /#[^\n]*|\d*[<>]+&?[ \t]*[^\s;&|()]*|[\n;&|()`]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;&|()<>`])+/gs;
const QUOTING = /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/gs;

const OUTSIDE = "/";
/** That of macOS. Without a bound, each `cd` of a long chain would take longer than the last. */
const LONGEST_PATH = 1024;

/** The words of each simple command in a script. A subshell's brackets come as commands of their own. */
export function commandsIn(script: string): string[][] {
  const commands: string[][] = [[]];

  for (const [token] of script.replace(/\\\r?\n/g, " ").matchAll(TOKEN)) {
    if (/^(#|\d*[<>])/.test(token)) continue;

    if (token === "(" || token === ")") commands.push([token], []);
    else if (/^[\n;&|`]$/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(QUOTING, "$1$2$3"));
  }
  return commands.filter((words) => words.length > 0);
}

/** Sorts a program's arguments up to `--`. The options in `valued` take the next word as their value. */
export function splitOptions(args: string[], valued: string[]) {
  const operands: string[] = [];
  const flags: string[] = [];
  const options: [name: string, value: string][] = [];

  const rest = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).values();
  for (const arg of rest) {
    const [, name, value = ""] = /^(-[^=]+)=(.*)/.exec(arg) ?? [];
    if (name) options.push([name, value]);
    else if (valued.includes(arg)) options.push([arg, rest.next().value ?? ""]);
    else (arg.startsWith("-") ? flags : operands).push(arg);
  }

  const values = (names: string[]): string[] =>
    options.filter(([name]) => names.includes(name)).map(([, value]) => value);
  return { operands, flags, values };
}

/** Where `path` leads from `folder`, as Git would spell it. One too long to be opened leads outside. */
export function pathFrom(folder: string, path: string): string {
  if (folder === OUTSIDE) return OUTSIDE;

  const joined = posix.join(folder, path).replace(/\/$/, "");
  return posix.isAbsolute(path) || joined.length > LONGEST_PATH ? OUTSIDE : joined;
}
