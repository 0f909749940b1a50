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
  more("status project", "Show how one project stands", () => import("./status/project.ts")),
  more("status task", "Show a task's proof, neighbours and next step", () => import("./status/task.ts")),
  more("status seat", "Show a seat's tasks, checkpoint and threads", () => import("./status/seat.ts")),
  more("status thread", "Show a thread's messages and owed results", () => import("./status/thread.ts")),
  lead("open", "Show all that an agent needs to take a seat over", () => import("./open.ts")),
  lead("guide", "Print the working convention for agents", () => import("./guide.ts")),
  lead("task list", "List tasks with their status and proof", () => import("./task/list.ts")),
  more("task add", "Write down a task and its criteria", () => import("./task/add.ts")),
  more("task amend", "Change a task's brief, criteria or dependencies", () => import("./task/amend.ts")),
  more("task import", "Record a task as done elsewhere, with its proof", () => import("./task/import.ts")),
  more("task assign", "Give a task to a seat, or dispatch it at once", () => import("./task/assign.ts")),
  more("task acknowledge", "Confirm that a dispatch has arrived", () => import("./task/acknowledge.ts")),
  more(
    "task observe-assignment",
    "Alert an assignee who has not acknowledged or started",
    () => import("./task/observe-assignment.ts"),
  ),
  more("task start", "Begin work on a task", () => import("./task/start.ts")),
  more("task prove", "Record the proof of a criterion, or run it", () => import("./task/prove.ts")),
  more("task review", "Submit a proven task to its coordinator", () => import("./task/review.ts")),
  more("task return", "Send a task in review back to its assignee", () => import("./task/return.ts")),
  more("task block", "Record what a task is held up by", () => import("./task/block.ts")),
  more("task unblock", "Clear a task's blocker", () => import("./task/unblock.ts")),
  more("task gate", "Show what keeps a task from landing", () => import("./task/gate.ts")),
  more("task open", "Print a task's record", () => import("./task/open.ts")),
  more("task done", "Accept a task in review, and perhaps retire its driver", () => import("./task/done.ts")),
  more("task transfer", "Give a task to another coordinator", () => import("./task/transfer.ts")),
  more("seat retire", "Retire a finished seat and remove its worktree", () => import("./seat/retire.ts")),
  more("inbox", "Read a seat's pending mail, or wait for it", () => import("./inbox.ts")),
  more("thread start", "Start a conversation between seats", () => import("./thread/start.ts")),
  more("thread add", "Bring another seat into a thread", () => import("./thread/add.ts")),
  more("thread open", "Print a thread with all its messages", () => import("./thread/open.ts")),
  more("thread list", "List threads and the results owed in them", () => import("./thread/list.ts")),
  more("post", "Write a message in a thread", () => import("./post.ts")),
  more("receipt", "Tell the sender that a message arrived", () => import("./receipt.ts")),
  more("result", "Answer a message that expects a result", () => import("./result.ts")),
  more("message read", "Print one message", () => import("./message/read.ts")),
  more("bind", "Record a seat's pane and how it learns of mail", () => import("./bind.ts")),
  lead("workflow run", "Run a workflow's stages, or continue them", () => import("./workflow/run.ts")),
  more("workflow status", "Show how each stage of a workflow stands", () => import("./workflow/status.ts")),
  more("workflow list", "List every label and how it stands", () => import("./workflow/list.ts")),
  more("workflow show", "Show a label's jobs, notes, tokens and handoff", () => import("./workflow/show.ts")),
  more("workflow note", "Write in a label's journal", () => import("./workflow/note.ts")),
  more("workflow describe", "Say what a label's work is for", () => import("./workflow/describe.ts")),
  more("workflow close", "Mark a label's work as done", () => import("./workflow/close.ts")),
  more("workflow reset", "Start a workflow over, keeping its last run", () => import("./workflow/reset.ts")),
  lead("job list", "List the jobs of all runs", () => import("./job/list.ts")),
  more(
    "job show",
    "Show a job's attempts, prompt and result, or a run's jobs",
    () => import("./job/show.ts"),
  ),
  lead("job logs", "Print or follow the output of a job or run", () => import("./job/logs.ts")),
  more("job open", "Record work that an outside coordinator starts", () => import("./job/open.ts")),
  more("job close", "Record how outside work came out", () => import("./job/close.ts")),
  more("events", "Print or follow what happens to runs and jobs", () => import("./events.ts")),
  more("job kill", "Stop a tree's delegating, and have it sum up", () => import("./job/kill.ts")),
  more("job cancel", "Stop a job or run, keeping its work", () => import("./job/cancel.ts")),
  more("workflow check", "Find a workflow's faults and draw its plan", () => import("./workflow/check.ts")),
  more("agent ask", "Ask one agent, and print only its answer", () => import("./agent/ask.ts")),
  more("agent start", "Register an agent under a name of its own", () => import("./agent/start.ts")),
  more("agent list", "List the registered agents and the portfolio", () => import("./agent/list.ts")),
  more("agent show", "Show what an agent runs on and may do", () => import("./agent/show.ts")),
  more("agent wake", "Stop waiting for a usage limit to reset", () => import("./agent/wake.ts")),
  more("agent remove", "Remove an agent's registration", () => import("./agent/remove.ts")),
  more("agent template list", "List the templates for agents", () => import("./agent/template/list.ts")),
  more("agent template show", "Print a template", () => import("./agent/template/show.ts")),
  more("agent template add", "Make a template of a file", () => import("./agent/template/add.ts")),
  more(
    "agent template update",
    "Install or refresh a template, keeping your edits",
    () => import("./agent/template/update.ts"),
  ),
  more("agent run", "Have one agent answer, review or implement", () => import("./agent/run.ts")),
  more("agent review", "Have one agent review your changes", () => import("./agent/review.ts")),
  more("agent implement", "Have one agent write a checked branch", () => import("./agent/implement.ts")),
  more(
    "orchestrate",
    "Have a coordinator delegate a goal, or run a recipe",
    () => import("./orchestrate.ts"),
  ),
  more("pipe", "Pass a question through several agents in turn", () => import("./pipe.ts")),
  more("memory list", "List what later prompts may be told", () => import("./memory/list.ts")),
  more("memory search", "Find memories by their words", () => import("./memory/search.ts")),
  more("memory forget", "Keep a memory out of later prompts", () => import("./memory/forget.ts")),
  more("board", "Show the work board", () => import("./board/list.ts")),
  more("board list", "List the board's items and the stages of workflows", () => import("./board/list.ts")),
  more("board add", "Put an item on the board", () => import("./board/add.ts")),
  more("board claim", "Take a ready job, to do it yourself", () => import("./board/claim.ts")),
  more("board complete", "Hand in a job that you claimed", () => import("./board/complete.ts")),
  more("board fail", "Give up a job that you claimed", () => import("./board/fail.ts")),
  more("board cancel", "Stop a job of the board, keeping its work", () => import("./board/cancel.ts")),
  more("board retry", "Put a failed or cancelled job back on the board", () => import("./board/retry.ts")),
  more("worker", "Claim and run the board's jobs", () => import("./worker.ts")),
  more("handover", "Check or record what a seat's next agent must know", () => import("./handover.ts")),
  more("handover show", "Print a seat's handover", () => import("./handover/show.ts")),
  more("project init", "Create a project with the default roles", () => import("./project/init.ts")),
  more(
    "project configure",
    "Set a project's repository and worktree root",
    () => import("./project/configure.ts"),
  ),
  more("project list", "List the projects", () => import("./project/list.ts")),
  more("spawn", "Create a seat and its worktree", () => import("./spawn.ts")),
  more("seat list", "List seats with their branches and worktrees", () => import("./seat/list.ts")),
  more("describe", "Say what a seat is for", () => import("./describe.ts")),
  more("checkpoint", "Record where a seat's work stands", () => import("./checkpoint.ts")),
  more("address-book", "List who can be written to, and what for", () => import("./address-book.ts")),
  lead("doctor", "Examine Git, the agents and the Desk, and name remedies", () => import("./doctor.ts")),
];
