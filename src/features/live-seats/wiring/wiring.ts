export const SERVER = "deskmoot";

/** Set in a session that brings its own hooks, so that the installed ones keep still. */
export const WIRED = "DESKMOOT_WIRED";

export interface WiredSession {
  /** The argv that starts this program. */
  selfCommand: string[];
  /** The Desk's folder. */
  root: string;
  seat: string;
  /** A folder for the session's files, which must last as long as it does. */
  scratch: string;
  /** What the agent would otherwise start with. */
  env: NodeJS.ProcessEnv;
}

export interface Wiring {
  args: string[];
  env: Record<string, string>;
  /** `native` if the agent always notices mail while idle, `host` if its pane may have to be told. */
  wake: "native" | "host";
  /** What only `setup` can give this session. */
  lacks?: string;
}

export type HookScope = "installed" | "session";

/** One thing that `setup` adds, with the words by which it is shown. */
export type Addition = { file: string; what: string } & (
  | { kind: "file"; text: string }
  | { kind: "toml"; path: [group: string, name: string]; value: object }
  | { kind: "key"; path: [group: string, name: string]; value: object }
  | { kind: "item"; path: string[]; value: unknown; isOurs(item: unknown): boolean }
);

export interface Installation {
  selfCommand: string[];
  env: NodeJS.ProcessEnv;
  home: string;
}

export interface AgentWiring {
  additions(installation: Installation): Addition[];
  session(session: WiredSession): Wiring;
  /** What is left for the user to do in the agent. */
  afterwards?: string;
}

export function serverCommand([command = "", ...args]: string[]): { command: string; args: string[] } {
  return { command, args: [...args, "mcp"] };
}

/** Our MCP server among the others, which a settings file has under `group`. */
export function serverIn(file: string, group: string, value: object): Addition {
  const kind = file.endsWith(".toml") ? "toml" : "key";
  return { kind, file, what: "the MCP server", path: [group, SERVER], value };
}

export function seatVariables({ root, seat }: WiredSession): Record<string, string> {
  return { ATDD_WORKFLOW_ROOT: root, ATDD_WORKFLOW_SEAT: seat };
}
