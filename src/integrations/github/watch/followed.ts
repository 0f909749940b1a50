import type { Task } from "../../../desk/tasks/task.ts";
import type { Context } from "../../../engine/context.ts";
import type { OpenProject } from "../../../engine/projects/projects.ts";
import type { Store } from "../../../store/store.ts";
import type { GitHub, Pull } from "../api/types.ts";

export interface Watcher {
  context: Context;
  desk: Store;
  open: OpenProject;
  github: GitHub;
}

/** One task and its pull request, as they were just read. */
export interface Followed extends Watcher {
  task: Task;
  pull: Pull;
}

export interface News {
  /** `fault` is a look that failed. The next one tries again. */
  kind: string;
  message: string;
  root?: string;
}

export interface WatchEvent extends News {
  at: string;
  project: string;
  task?: string;
  pull_request?: number;
}
