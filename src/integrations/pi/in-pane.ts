import { basename } from "node:path";
import type { HerdrAgent, HerdrProcessInfo } from "../herdr/replies.ts";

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
