import { posix } from "node:path";
import type { Lack, ProjectFiles } from "./ecosystem.ts";
import { isManifest } from "./manifests.ts";
import { commandsIn } from "./shell-words.ts";
import { findLack } from "./table.ts";

interface Failure {
  command: string;
  exit_status: number;
  output: string;
}

const NOT_FOUND = 127;

/** How dash, bash, zsh, env and make report a program that they cannot find. */
const MISSING_PROGRAM = [
  /^[^\s:]+: (?:(?:line )?\d+: )?(?:exec: )?([^\s:]+): (?:command )?not found\r?$/m,
  /^[^\s:]+:\d*:? command not found: (\S+)/m,
  /^(?:\S*env|g?make(?:\[\d+\])?|[^\s:]+: line \d+): ['‘]?([^\s:'’]+)['’]?: (?:No such file or directory|Command not found)/m,
];

/** Programs that an install brings, so that no commit will. */
const INSTALLED = /(^|\/)(\.?venv|node_modules|vendor)\//;

const NO_SUCH_FILE =
  /no such file|ENOENT|not found|(cannot|can't|could not|couldn't|unable to) (open|find|read)|with an existing|\bno \S+ found/i;

const NETWORK_FAULT =
  /\b(EAI_AGAIN|ECONNRESET|ECONNREFUSED|ENETUNREACH|ENOTFOUND|ETIMEDOUT|E50[234])\b|Temporary failure in name resolution|Could not resolve host|Network is unreachable|TLS handshake timeout|dns error/;

/** Whether an install says that it could not reach a server. */
export function lostNetwork(output: string): boolean {
  return NETWORK_FAULT.test(output);
}

/** What the machine lacks, if that is why the command failed. */
export async function lackBehind(
  failure: Failure,
  project: ProjectFiles,
  env: NodeJS.ProcessEnv,
): Promise<Lack | undefined> {
  return (await findLack(failure.output, project, env)) ?? missingProgram(failure);
}

function missingProgram({ exit_status, output }: Failure): Lack | undefined {
  // A failing test may print such words too, but then the status is the test runner's.
  if (exit_status !== NOT_FOUND && !output.includes(`Error ${NOT_FOUND}`)) return undefined;

  const program = MISSING_PROGRAM.map((pattern) => pattern.exec(output)?.[1]).find(Boolean);
  if (program === undefined) return undefined;
  if (INSTALLED.test(program)) {
    return {
      cause: `A fresh clone has no ${program}. Give a \`setup\` that installs it, or \`copy\` its folder.`,
    };
  }

  const isProjectsOwn = program.includes("/") && !posix.isAbsolute(program);
  return isProjectsOwn
    ? undefined
    : { cause: `The program ${program} was not found. Install it, or put it on PATH.` };
}

/** Whether a setup failed for want of a script or manifest, which the task may be about to write. */
export function namesUnwrittenFile({ command, output }: Failure, project: ProjectFiles): boolean {
  const given = commandsIn(command).flatMap((words) => words.filter((word) => /^(?![/-]).*[./]/.test(word)));
  const complaints = output.split("\n").filter((line) => NO_SUCH_FILE.test(line));
  const hasManifest = project.paths.some((path) => !path.includes("/") && isManifest(path));

  return complaints.some((line) => {
    const isUnwritten = (path: string): boolean =>
      line.includes(path) && !INSTALLED.test(path) && !project.has(posix.normalize(path));
    return given.some(isUnwritten) || (!hasManifest && (line.match(/[\w.-]*\w/g) ?? []).some(isManifest));
  });
}
