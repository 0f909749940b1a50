import { posix } from "node:path";

/** One word of a command, quoted only where it must be. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A command that was written for `folder`, as it must be given in `from`. */
export function commandFor(folder: string, from: string, command: string): string {
  const way = posix.relative(`/${from}`, `/${folder}`);
  if (way === "") return command;

  const cd = `cd ${shellWord(/^\.\.(\/|$)/.test(way) ? way : `./${way}`)}`;
  // A lone `&` would send the `cd` into the background too.
  return /(?<![&>])&(?!&)/.test(command) ? `${cd} || exit; ${command}` : `${cd} && ${command}`;
}
