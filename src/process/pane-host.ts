import { existsSync } from "node:fs";
import { realPath } from "../base/paths.ts";
import { Refusal } from "../base/refusal.ts";
import type { Seat } from "../desk/seats/seat.ts";

export interface PaneAgent {
  agent: string;
  /** Only a host that follows its agents can tell. */
  isIdle?: boolean;
}

/** A seat's pane in any host. Each call asks the host anew, and refuses with `no-pane` if it is not the seat's. */
export interface SeatPane {
  id: string;
  /** The program in its foreground; nothing if that is a shell. */
  agent(): Promise<PaneAgent | undefined>;
  /** Submits one line to the agent, or gives the reason why that is not safe now. */
  submit(line: string): Promise<string | undefined>;
}

export const NO_AGENT_IN_PANE = "No agent runs in its pane.";
export const ASKING = "Its agent is asking a person.";
export const WORKING = "Its agent is at work.";
export const UNKNOWN = "Herdr cannot tell what its agent is doing.";

export function noPane(cause: string): Refusal {
  return new Refusal("no-pane", cause, {
    hint: "In the pane that the seat is to have: deskmoot attach <address>",
  });
}

export interface Pane {
  id: string;
  label?: string | undefined;
  agent?: string | undefined;
  /** Absent where the host cannot tell what an agent is doing. */
  status?: string | undefined;
}

export interface Tab {
  id: string;
  label: string;
  panes: Pane[];
}

export interface WorkspaceHead {
  id: string;
  label: string;
  /** `path` is a real path. Herdr may know no checkout for a primary workspace. */
  checkout?: { path: string; linked: boolean; exists: boolean } | undefined;
}

export interface HostWorkspace extends WorkspaceHead {
  tabs: Tab[];
}

/** A checkout, and what its workspace is called. */
export interface WorkspaceFolder {
  label: string;
  path: string;
  linked: boolean;
}

export interface Opened {
  workspace: string;
  /** The tab that came with it. Absent if the workspace was open already. */
  first?: { tab: string; pane: string } | undefined;
}

/** One session of a multiplexer. Nothing here may move the focus. */
export interface ProjectionHost {
  readonly session: string;
  /** Whether a linked workspace can only be opened from its primary one. */
  readonly nests: boolean;
  read(matters: (workspace: WorkspaceHead) => boolean): Promise<HostWorkspace[]>;
  /** By address, the pane of each seat that is bound here and in which an agent still runs. */
  agentPanes(seats: Seat[]): Promise<Map<string, string>>;
  openWorkspace(folder: WorkspaceFolder, primary: string | undefined): Promise<Opened>;
  openTab(workspace: string, folder: WorkspaceFolder, label: string): Promise<{ tab: string; pane: string }>;
  labelWorkspace(workspace: string, label: string): Promise<void>;
  labelTab(tab: string, label: string): Promise<void>;
  labelPane(pane: string, label: string): Promise<void>;
  close(workspace: HostWorkspace): Promise<void>;
}

/** A host's word for a checkout, in the form in which the planner compares them. */
export function checkoutAt(path: string, linked: boolean): WorkspaceHead["checkout"] {
  return { path: realPath(path), linked, exists: existsSync(path) };
}
