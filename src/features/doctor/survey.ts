import { type Message, threadMessages } from "../../desk/mail/message.ts";
import { threadIds } from "../../desk/mail/paths.ts";
import { listThreads, type Thread } from "../../desk/mail/thread.ts";
import { listProjects, type Project } from "../../desk/projects/project.ts";
import { listSeats, type Seat } from "../../desk/seats/seat.ts";
import { listTasks, type TaskRow } from "../../desk/tasks/task.ts";
import { type Actions, actionOf, faultIn } from "../../engine/action.ts";
import { type JobRow, jobFile, listJobs } from "../../engine/records/job.ts";
import { listRuns, type RunRow } from "../../engine/records/run.ts";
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
