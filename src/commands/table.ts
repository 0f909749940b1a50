import type { Command } from "./command.ts";

export interface Entry {
  /** One to three words. A name may also begin longer names, as `status` does `status seat`. */
  name: string;
  summary: string;
  /** Whether the top-level help, which must fit one screen, shows it with its summary. */
  leads: boolean;
  load(): Promise<{ default: Command }>;
}

function lead(name: string, summary: string, load: Entry["load"]): Entry {
  return { name, summary, leads: true, load };
}

function more(name: string, summary: string, load: Entry["load"]): Entry {
  return { name, summary, leads: false, load };
}

/** Every command, in the order of the help. Only the one that is called gets loaded. */
export const COMMANDS: Entry[] = [
  lead("init", "Create a Desk and list the installed agents in it", () => import("./init.ts")),
  lead("task list", "List tasks with their status and proof", () => import("./task/list.ts")),
  more("task open", "Print a task's record", () => import("./task/open.ts")),
];
