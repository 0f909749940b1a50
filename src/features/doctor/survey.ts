import type { Message } from "../../desk/mail/message.ts";
import { threadMessages } from "../../desk/mail/message.ts";
import { threadIds } from "../../desk/mail/paths.ts";
import type { Thread } from "../../desk/mail/thread.ts";
import { listThreads } from "../../desk/mail/thread.ts";
import type { Project } from "../../desk/projects/project.ts";
import { listProjects } from "../../desk/projects/project.ts";
import type { Seat } from "../../desk/seats/seat.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import type { TaskRow } from "../../desk/tasks/task.ts";
import { listTasks } from "../../desk/tasks/task.ts";
import type { Actions } from "../../engine/action.ts";
import { actionOf, faultIn } from "../../engine/action.ts";
import type { JobRow } from "../../engine/records/job.ts";
import { jobFile, listJobs } from "../../engine/records/job.ts";
import type { RunRow } from "../../engine/records/run.ts";
import { listRuns } from "../../engine/records/run.ts";
import type { Listing } from "../../store/listing.ts";
import type { Store } from "../../store/store.ts";

/** All that the examinations look at, read once. */
export interface Survey {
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

export function takeSurvey(desk: Store, actions: Actions, env: NodeJS.ProcessEnv): Survey {
  return {
    desk,
    env,
    projects: listProjects(desk),
    seats: listSeats(desk),
    tasks: listTasks(desk),
    runs: listRuns(desk),
    jobs: withActionFaults(listJobs(desk), actions),
    threads: listThreads(desk),
    messages: new Map(threadIds(desk).map((id) => [id, threadMessages(desk, id)])),
  };
}

function withActionFaults({ rows, faults }: Listing<JobRow>, actions: Actions): Listing<JobRow> {
  const further = rows.flatMap((job) => {
    const message = faultIn(actionOf(actions, job), job);
    return message ? { file: jobFile(job.id), message } : [];
  });
  return { rows, faults: [...faults, ...further] };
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
