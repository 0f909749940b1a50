import { findProgram } from "../base/find-program.ts";

/** Whether a shell said that it cannot find the program, in the words of dash, bash, zsh or env. */
export function isNotFound(program: string, output: string): boolean {
  const said = `(^|: )['‘]?${program}['’]?: ((command )?not found|No such file or directory)|command not found: ${program}$`;
  return new RegExp(said, "m").test(output);
}

/** The command that installs a package with this machine's package manager. */
export function systemInstall(
  names: { brew: string; "apt-get": string; dnf: string },
  env: NodeJS.ProcessEnv,
): string | undefined {
  if (findProgram("brew", env)) return `brew install ${names.brew}`;

  const sudo = process.getuid?.() === 0 ? "" : "sudo ";
  if (findProgram("dnf", env)) return `${sudo}dnf install -y ${names.dnf}`;
  if (!findProgram("apt-get", env)) return undefined;
  return `${sudo}apt-get update && ${sudo}apt-get install -y ${names["apt-get"]}`;
}
