const QUOTED = String.raw`'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)`;
const COMMAND = new RegExp(String.raw`(?:${QUOTED}|[<>]&|&>|[^;&|()\n])+`, "gs");
const BEFORE_REDIRECTION = new RegExp(String.raw`^(?:${QUOTED}|(?!\s\d[<>]|&>)[^<>])*`, "s");

/**
 * The commands that a shell line joins, less their redirections. Runtimes judge each by itself and
 * compare its text, so quotes and spacing are kept as written, which a shell parser would not do.
 */
export function simpleCommands(line: string): string[] {
  return (line.match(COMMAND) ?? []).flatMap((command) => BEFORE_REDIRECTION.exec(command)?.[0].trim() || []);
}
