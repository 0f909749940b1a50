import { basename } from "node:path";
import { tryRead } from "../../../store/files.ts";
import { listProcesses } from "../processes.ts";
import type { TmuxPane } from "./pane.ts";

const SHELL = /^-?(sh|(a|ba|rba|da|z|k|mk|ok|lok|c|tc|fi|ya|xon|pw|o|y)sh|nu|elvish|busybox|login)[\d.-]*$/;

/** The program or package of an agent with a screen of its own, or of the command that launches one. */
const DRAWING_AGENT =
  /(?:^|\/)(claude|codex|pi|gemini|opencode|deskmoot)(?:(?:-code|-cli|-ai|-coding-agent)\b|(?:\.\w+|@.*)?$)/;

interface Foreground {
  agent: string;
  /** Then a bare line means that it is still starting, and its first dialog would get the keys. */
  drawsPrompt: boolean;
}

function isShell(program: string): boolean {
  return SHELL.test(basename(program));
}

export async function agentIn(pane: TmuxPane, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  return (await foregroundOf(pane, env))?.agent;
}

/** The program in the pane's foreground, unless that is a shell or this very command. */
export async function foregroundOf(pane: TmuxPane, env: NodeJS.ProcessEnv): Promise<Foreground | undefined> {
  if (pane.isDead || pane.command === "") return undefined;

  const group = await foregroundGroup(pane.pid, env);
  const names = group.flatMap(({ argv }) => argv).flatMap((word) => DRAWING_AGENT.exec(word)?.[1] ?? []);
  const isOurs = group.some(({ pid }) => pid === process.pid);
  if (isOurs && names.every((name) => name === "deskmoot")) return undefined;

  // Without ps, nothing tells what it is.
  const drawsPrompt = names.length > 0 || DRAWING_AGENT.test(pane.command) || group.length === 0;
  if (!isShell(pane.command)) return { agent: pane.command, drawsPrompt };

  // tmux names only the leader of the foreground group, which may be a script that started the agent.
  const [program = "", ...args] = group.find((each) => each.pid === each.group)?.argv ?? [];
  if (!isShell(program) || args.every((word) => word.startsWith("-"))) return undefined;

  const agent = group.map(({ argv }) => basename(argv[0] ?? "")).find((name) => !isShell(name));
  return agent ? { agent, drawsPrompt } : undefined;
}

/** The seat that the foreground program was started as. Only Linux tells. */
export function seatOfForeground({ pid }: TmuxPane): string | undefined {
  const prefix = "ATDD_WORKFLOW_SEAT=";
  // The terminal's foreground group is the sixth field after the name.
  const leader = tryRead(`/proc/${pid}/stat`)?.split(") ").at(-1)?.split(" ")[5];
  const variables = tryRead(`/proc/${leader}/environ`)?.split("\0");
  return variables?.find((each) => each.startsWith(prefix))?.slice(prefix.length) || undefined;
}

async function foregroundGroup(panePid: number, env: NodeJS.ProcessEnv) {
  const processes = await listProcesses(env);
  const foreground = processes.find(({ pid }) => pid === panePid)?.foreground;
  return processes.filter(({ group }) => group === foreground);
}
