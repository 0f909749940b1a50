/** The commands that a page may call, and the only fields that it may give them. */
const ACTIONS = {
  run: ["goal", "task", "repo", "agent", "candidates", "plan", "ready", "jobs", "doneWhen", "merge"],
  resume: ["run", "verb", "instructions"],
  "job cancel": ["id"],
  "task land": ["task", "accept"],
  "task discard": ["task"],
  "task revert": ["task", "reason"],
  "task unblock": ["task", "by"],
  "task pick": ["task", "candidate"],
  post: ["thread", "from", "to", "body", "expectsResult"],
  result: ["thread", "message", "from", "body"],
  receipt: ["thread", "message", "from", "body"],
};

export type ActionName = keyof typeof ACTIONS;

/** What the page showed when the person decided. */
export interface Seen {
  /** The tip of the task's branch, in full. For a revert, the commit that landed. */
  commit?: string | null;
  /** The task's latest run. */
  run?: string | null;
  /** Which stop of the run is meant: the time at which it ended, `end.at`. */
  question?: string | null;
}
