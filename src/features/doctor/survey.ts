import { type Message, threadMessages } from "../../desk/mail/message.ts";
import { threadIds } from "../../desk/mail/paths.ts";
import { listThreads, type Thread } from "../../desk/mail/thread.ts";
import { listProjects, type Project } from "../../desk/projects/project.ts";
import { listSeats, type Seat } from "../../desk/seats/seat.ts";
import { listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import type { Actions } from "../../engine/action.ts";
import { type JobRow, listJobs } from "../../engine/records/job.ts";
import { listRuns, type RunRow } from "../../engine/records/run.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";
import { actionFaults } from "../history/rows.ts";

/** All that the examinations look at, read once. */
export interface DeskSurvey {
  desk: Store;
  env: NodeJS.ProcessEnv;
  projects: Listing<Project>;
  seats: Listing<Seat>;
  tasks: Listing<TaskRow>;
  runs: Listing<RunRow>;
  jobs: Listing<JobRow>;
  threads: Listing<Thread>;
  /** By the id of their thread. */
  messages: Map<string, Listing<Message>>;
}

export function takeSurvey(desk: Store, actions: Actions, env: NodeJS.ProcessEnv): DeskSurvey {
  const jobs = listJobs(desk);
  return {
    desk,
    env,
    projects: listProjects(desk),
    seats: listSeats(desk),
    tasks: listTasks(desk),
    runs: listRuns(desk),
    jobs: { rows: jobs.rows, faults: [...jobs.faults, ...actionFaults(actions, jobs.rows)] },
    threads: listThreads(desk),
    messages: new Map(threadIds(desk).map((id) => [id, threadMessages(desk, id)])),
  };
}

/** A `fault` stops work or hides a record. A `warning` is worth a person's look, and does not fail `doctor`. */
export interface Finding {
  level: "ok" | "warning" | "fault";
  message: string;
  remedy: string | null;
}

export function ok(message: string): Finding {
  return { level: "ok", message, remedy: null };
}

export function warning(message: string, remedy: string): Finding {
  return { level: "warning", message, remedy };
}

export function fault(message: string, remedy: string): Finding {
  return { level: "fault", message, remedy };
}
