/** Something outside a job's worktree that is no longer as the job found it. */
export interface OutsideChange {
  what: string;
  /** A command that puts it back. */
  undo: string;
}
