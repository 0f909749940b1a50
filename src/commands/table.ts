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
  lead("run", "Turn a goal into a checked and reviewed branch", () => import("./run.ts")),
  lead("resume", "Finish interrupted work, retry a run or answer its question", () => import("./resume.ts")),
  lead("task diff", "Show what a task changes", () => import("./task/diff.ts")),
  lead("task land", "Merge a task that has passed into its target", () => import("./task/land.ts")),
  lead("task discard", "Set a task aside, keeping its branch", () => import("./task/discard.ts")),
  lead("init", "Create a Desk and list the installed agents in it", () => import("./init.ts")),
  lead("status", "Show what needs attention and what is running", () => import("./status.ts")),
  lead("task list", "List tasks with their status and proof", () => import("./task/list.ts")),
  more("task open", "Print a task's record", () => import("./task/open.ts")),
  lead("job list", "List the jobs of all runs", () => import("./job/list.ts")),
  more(
    "job show",
    "Show a job's attempts, prompt and result, or a run's jobs",
    () => import("./job/show.ts"),
  ),
  lead("job logs", "Print or follow the output of a job or run", () => import("./job/logs.ts")),
  more("job cancel", "Stop a job or run, keeping its work", () => import("./job/cancel.ts")),
  more("handover", "Check or record what a seat's next agent must know", () => import("./handover.ts")),
  more("handover show", "Print a seat's handover", () => import("./handover/show.ts")),
  lead("doctor", "Examine Git, the agents and the Desk, and name remedies", () => import("./doctor.ts")),
];
