import type { Job } from "../../engine/records/job-schema.ts";
import type { Store } from "../../store/store.ts";

export type Input = Record<string, unknown>;

export interface JobRight {
  /** `reads` and `writes` are carried out from outside the sandbox. `inside` needs no more than a job has. */
  does: "reads" | "writes" | "inside";
  /** Options that a job may not give. */
  without?: string[];
  /** An option that it must give. */
  only?: string;
  /** Says what the job may not do, if the input asks for that. */
  limit?(input: Input, desk: Store, job: Pick<Job, "id" | "root" | "project">): Promise<string | undefined>;
}

const reads: JobRight = { does: "reads" };
const writes: JobRight = { does: "writes" };
const inside: JobRight = { does: "inside" };
const readsJobs: JobRight = { ...reads, limit: unlessKeptApart };

/**
 * All that a job may run on its own Desk, through any front door, confined or not. A command belongs here only if
 * it decides nothing about what lands, takes no path or shell command, and reads its files with `givenText`.
 */
export const JOB_RIGHTS: Record<string, JobRight> = {
  status: reads,
  "status project": reads,
  "status task": reads,
  "status seat": reads,
  "status thread": reads,
  open: reads,
  "address-book": reads,
  "project list": reads,
  "seat list": reads,
  describe: writes,
  checkpoint: writes,
  handover: writes,
  "handover show": reads,

  "task list": reads,
  "task open": reads,
  "task diff": readsJobs,
  "task gate": reads,
  "task acknowledge": writes,
  "task start": writes,
  "task prove": { ...writes, without: ["run"] },
  "task review": writes,
  "task block": writes,
  "behavioral-review open": reads,

  inbox: writes,
  "thread list": reads,
  "thread open": reads,
  "thread start": writes,
  "thread add": writes,
  "message read": reads,
  post: { ...writes, without: ["taskTransferAuthorization", "taskSupersedeAuthorization"] },
  receipt: writes,
  result: writes,
  // Every post starts this by itself.
  notify: { ...inside, only: "wait", without: ["again"] },

  "workflow list": reads,
  "workflow show": reads,
  "workflow status": { ...reads, limit: startedWorkflow },
  "workflow check": inside,
  "workflow describe": writes,
  // A person is offered the command that resumes that session in that folder.
  "workflow note": { ...writes, without: ["pane", "session", "workdir", "runtime"] },
  "memory list": reads,
  "memory search": reads,

  board: reads,
  "board list": reads,
  "board add": { ...writes, limit: needsOfOwnProject },
  "job list": readsJobs,
  "job show": readsJobs,
  "job logs": readsJobs,
  "job cancel": { ...writes, without: ["takeOver"], limit: ownRun },
  events: readsJobs,
  stats: { ...readsJobs, without: ["repo"] },

  "agent list": reads,
  "agent show": reads,
  // The files would be read from outside its sandbox.
  "agent ask": { ...writes, without: ["attach"], limit: taskOfOwnProject },
  pipe: writes,
  "focus-check": { ...writes, limit: taskOfOwnProject },
  // A question that is asked with --detach goes on this way.
  resume: { ...writes, without: ["verb", "instructions", "maxCost", "takeOver", "queue"], limit: question },

  gc: { ...reads, only: "dryRun" },
  setup: { ...inside, only: "dryRun" },
  guide: inside,
  completion: inside,
  mcp: inside,
  "hook brief": inside,
  "hook mail": inside,
  "hook wait": inside,
  "pi extension-path": inside,
};

type Limit = NonNullable<JobRight["limit"]>;
type Asked = Parameters<Limit>;

/** Any other word is looked for as a file. */
async function startedWorkflow(...[{ label }, desk]: Asked): ReturnType<Limit> {
  const { findWorkflowRun } = await import("../../features/workflows/status.ts");
  return findWorkflowRun(desk, String(label)) ? undefined : "look for a workflow that was never started";
}

async function needsOfOwnProject(...[{ dependsOn }, desk, job]: Asked): ReturnType<Limit> {
  const { namedJob } = await import("../../engine/records/job.ts");
  const projects = (dependsOn as string[]).flatMap((id) => namedJob(desk, id).project ?? []);
  return projects.every((project) => project === job.project) ? undefined : "build on another project's job";
}

async function taskOfOwnProject(...[{ task }, , job]: Asked): ReturnType<Limit> {
  const project = typeof task === "object" && task && "project" in task ? task.project : job.project;
  return project === job.project ? undefined : "ask about another project's task";
}

async function unlessKeptApart(...[, desk, job]: Asked): ReturnType<Limit> {
  const { findJob } = await import("../../engine/records/job.ts");
  return findJob(desk, job.id)?.unseen ? "look at other work while candidates are kept apart" : undefined;
}

async function ownRun(...[{ id }, , job]: Asked): ReturnType<Limit> {
  return String(id).split(".")[0] === job.root ? undefined : "cancel the work of another run";
}

async function question(...[{ run: name }, desk, job]: Asked): ReturnType<Limit> {
  const { findRun } = await import("../../engine/records/run.ts");
  const run = /^run-\w+$/.test(String(name)) ? findRun(desk, String(name)) : undefined;
  const lead = run?.options.lead as { question?: object } | undefined;
  const isQuestion = run?.flow === "ask" || lead?.question !== undefined;
  const mayGoOn = isQuestion && run?.project === job.project && run?.end?.outcome !== "paused";
  return mayGoOn ? undefined : "resume any run but a question to an agent";
}
