import { Refusal } from "../../base/refusal.ts";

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
