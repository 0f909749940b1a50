import * as v from "valibot";
import { UsageError } from "../../base/refusal.ts";
import {
  AgentSchema,
  askHerdr,
  callHerdr,
  HerdrRefusal,
  PaneSchema,
  ProcessInfoSchema,
  TabSchema,
  WorkspaceSchema,
} from "./protocol.ts";

const DEADLINE_MS = 10_000;
/** Herdr itself waits this long for a new agent to be ready. */
const AGENT_START_MS = 30_000;

const NewTabSchema = v.object({ tab: TabSchema, root_pane: PaneSchema });
const NewWorkspaceSchema = v.object({ ...NewTabSchema.entries, workspace: WorkspaceSchema });
const OpenedSchema = v.object({ ...NewWorkspaceSchema.entries, already_open: v.boolean() });
const StartedSchema = v.object({ agent: AgentSchema, argv: v.array(v.string()) });

interface NewPane {
  cwd: string;
  label: string;
  env?: Record<string, string>;
}

export type Herdr = ReturnType<typeof herdrClient>;

/** Herdr's commands, for one named session. No call moves the focus, and each has a deadline. */
export function herdrClient(session: string, env: NodeJS.ProcessEnv, { timeoutMs = DEADLINE_MS } = {}) {
  if (session.trim() === "") {
    throw new UsageError("The name of the Herdr session is empty.", {
      hint: "Give the name that Herdr was started with, after its --session.",
    });
  }
  const connection = { session, env, timeoutMs };

  async function field<Value>(args: string[], name: string, schema: v.GenericSchema<unknown, Value>) {
    const result = await askHerdr(connection, args, v.object({ [name]: schema }));
    return result[name] as Value;
  }

  const getPane = (pane: string) => field(["pane", "get", pane], "pane", PaneSchema);
  const getAgent = (paneOrName: string) => field(["agent", "get", paneOrName], "agent", AgentSchema);

  return {
    session,

    listWorkspaces: () => field(["workspace", "list"], "workspaces", v.array(WorkspaceSchema)),
    createWorkspace: (pane: NewPane) =>
      askHerdr(connection, ["workspace", "create", ...flagsFor(pane)], NewWorkspaceSchema),
    openWorktree: ({ primary, path, label }: { primary: string; path: string; label: string }) =>
      askHerdr(
        connection,
        ["worktree", "open", "--workspace", primary, "--path", path, "--label", label, "--no-focus"],
        OpenedSchema,
      ),
    renameWorkspace: (workspace: string, label: string) =>
      field(["workspace", "rename", workspace, label], "workspace", WorkspaceSchema),
    /** Closing a primary workspace closes its linked ones too. */
    async closeWorkspace(workspace: string): Promise<void> {
      await callHerdr(connection, ["workspace", "close", workspace]);
    },

    listTabs: (workspace: string) =>
      field(["tab", "list", "--workspace", workspace], "tabs", v.array(TabSchema)),
    createTab: (workspace: string, pane: NewPane) =>
      askHerdr(connection, ["tab", "create", "--workspace", workspace, ...flagsFor(pane)], NewTabSchema),
    renameTab: (tab: string, label: string) => field(["tab", "rename", tab, label], "tab", TabSchema),

    listPanes: (workspace: string) =>
      field(["pane", "list", "--workspace", workspace], "panes", v.array(PaneSchema)),
    getPane,
    findPane: (pane: string) => unlessGone(getPane(pane)),
    renamePane: (pane: string, label: string) => field(["pane", "rename", pane, label], "pane", PaneSchema),
    processInfo: (pane: string) =>
      field(["pane", "process-info", "--pane", pane], "process_info", ProcessInfoSchema),
    /** What the pane shows, with its styles. Herdr does not say where the cursor is. */
    readScreen: (pane: string) =>
      callHerdr(connection, ["pane", "read", pane, "--source", "visible", "--ansi"]),
    /** Types the text and Enter, whatever runs in the pane. */
    async runInPane(pane: string, text: string): Promise<void> {
      await callHerdr(connection, ["pane", "run", pane, text]);
    },

    startAgent: ({ name, kind, pane, args }: { name: string; kind: string; pane: string; args: string[] }) =>
      askHerdr(
        { ...connection, timeoutMs: timeoutMs + AGENT_START_MS },
        ["agent", "start", name, "--kind", kind, "--pane", pane, "--", ...args],
        StartedSchema,
      ),
    listAgents: () => field(["agent", "list"], "agents", v.array(AgentSchema)),
    getAgent,
    findAgent: (paneOrName: string) => unlessGone(getAgent(paneOrName)),
    /** Herdr types nothing, and refuses, if the agent is blocked or gone. */
    promptAgent: (pane: string, text: string) => field(["agent", "prompt", pane, text], "agent", AgentSchema),
  };
}

function flagsFor({ cwd, label, env = {} }: NewPane): string[] {
  const variables = Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
  return ["--cwd", cwd, "--label", label, ...variables, "--no-focus"];
}

async function unlessGone<Found>(lookUp: Promise<Found>): Promise<Found | undefined> {
  try {
    return await lookUp;
  } catch (error) {
    if (error instanceof HerdrRefusal && error.herdrCode.endsWith("_not_found")) return undefined;
    throw error;
  }
}
