import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../base/refusal.ts";
import type { Herdr } from "../herdr/client.ts";
import { type HerdrAgent, type HerdrProcessInfo, HerdrRefusal } from "../herdr/protocol.ts";

/** Pi names its own process `pi`, but until then it shows as a script of Node.js. */
export function piProcesses({
  foreground_processes,
}: HerdrProcessInfo): HerdrProcessInfo["foreground_processes"] {
  return foreground_processes.filter(
    ({ name, argv0, cmdline }) =>
      name === "pi" ||
      basename(argv0 ?? "") === "pi" ||
      /^\S*(?:node|bun) +(?:\S*\/)?(?:pi(?: |$)|pi-coding-agent\/)/.test(cmdline ?? ""),
  );
}

export function transcriptOf({ agent_session }: Pick<HerdrAgent, "agent_session">): string | undefined {
  return agent_session?.kind === "path" ? agent_session.value : undefined;
}

/** Whether Herdr shows the agent in this session, by its id or its transcript, wherever that lies. */
export function runsSession({ agent_session }: Pick<HerdrAgent, "agent_session">, session: string): boolean {
  return agent_session?.value === session || (agent_session?.value.endsWith(`_${session}.jsonl`) ?? false);
}

const SHELL_START_PACE = { forMs: 2000, everyMs: 100 };

/** A pane that is gone holds nothing, and neither does any pane of a session that has stopped. */
export async function requireVacantPane(herdr: Herdr, pane: string): Promise<void> {
  const occupant = await unlessStopped(occupantOf(herdr, pane));
  if (occupant) throw occupied(herdr, pane, occupant);
}

async function occupantOf(herdr: Herdr, pane: string): Promise<string | undefined> {
  const found = await herdr.findPane(pane);
  if (!found) return undefined;
  if (found.agent) return `the agent ${found.agent}`;
  return piProcesses(await herdr.processInfo(pane)).length > 0 ? "a Pi process" : undefined;
}

/** Two Pis that append to one transcript would tear it. */
export async function requireNoWriter(herdr: Herdr, piSession: string): Promise<void> {
  const writer = (await unlessStopped(herdr.listAgents()))?.find((agent) => runsSession(agent, piSession));
  if (writer) throw occupied(herdr, writer.pane_id, `the Pi session ${piSession}`);
}

/** Whatever else runs in the pane would take our line as its input. A new shell may still be starting. */
export async function requireShell(herdr: Herdr, pane: string): Promise<void> {
  async function otherProgram() {
    const { shell_pid, foreground_processes } = await herdr.processInfo(pane);
    return foreground_processes.find(({ pid }) => pid !== shell_pid);
  }

  const other = await pollUntil(otherProgram, (seen) => !seen, SHELL_START_PACE);
  if (other) throw occupied(herdr, pane, `the program ${other.name}`);
}

function occupied({ session }: Herdr, pane: string, occupant: string): Refusal {
  return new Refusal(
    "pane-occupied",
    `Pane ${pane} of the Herdr session ${session} still holds ${occupant}.`,
    {
      hint: "Let it finish and leave, then repeat the command. A launch never stops anything.",
    },
  );
}

async function unlessStopped<Answer>(question: Promise<Answer>): Promise<Answer | undefined> {
  try {
    return await question;
  } catch (error) {
    if (error instanceof HerdrRefusal && error.herdrCode === "server_not_running") return undefined;
    throw error;
  }
}

/** Looks until what it sees is final or the time is up, and gives the last thing seen. */
export async function pollUntil<Seen>(
  look: () => Seen | Promise<Seen>,
  isFinal: (seen: Seen) => boolean,
  { forMs, everyMs }: { forMs: number; everyMs: number },
): Promise<Seen> {
  const giveUpAt = performance.now() + forMs;
  for (;;) {
    const seen = await look();
    const left = giveUpAt - performance.now();
    if (isFinal(seen) || left <= 0) return seen;
    await sleep(Math.min(everyMs, left));
  }
}
