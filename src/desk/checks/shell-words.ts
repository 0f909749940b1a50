const TOKEN =
  /#[^\n]*|\d*[<>]+&?[ \t]*[^\s;&|()]*|[\n;&|()`]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;&|()<>`])+/gs;
const QUOTING = /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/gs;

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
