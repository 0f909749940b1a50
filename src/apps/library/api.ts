// The library's public types. The package ships this file as its declarations, so it imports nothing.
// Records have the fields that `--json` prints; those listed here are the ones to rely on.

/** An expected "no". `code` is for programs, `message` names the cause and `hint` the way forward. */
export declare class Refusal extends Error {
  readonly code: string;
  readonly hint: string | undefined;
  constructor(code: string, message: string, options?: { hint?: string; cause?: unknown });
}

/** Gives back `workflow`, with each `from` checked by the compiler against the names of its stages. */
export declare function defineWorkflow<const Name extends string>(workflow: Workflow<Name>): Workflow<Name>;

/** A handle on a Desk. It holds nothing open, and each call finds the Desk as a command would. */
export declare function openDesk(options?: DeskOptions): Desk;

/** Gives `prompt` to the first agent and each answer to the next, and returns the last answer. */
export declare function pipe(
  agents: string[],
  prompt: string,
  options?: PipeOptions & DeskOptions,
): Promise<string>;

export interface DeskOptions {
  /** The Desk's folder, as `--root` names it. */
  root?: string;
  /** Where the repository and relative paths are looked for. By default the process's folder. */
  cwd?: string;
  /** By default the process's environment. */
  env?: Record<string, string | undefined>;
  /** Aborting it does what Ctrl-C does to a command. */
  signal?: AbortSignal;
  /** Gets what a command would write to stderr. */
  onProgress?: (event: ProgressEvent) => void;
}

export interface ProgressEvent {
  kind: "note" | "warning" | "started" | "done" | "failed";
  text: string;
  job?: string;
}

export interface Desk {
  /** Turns a goal into a checked and reviewed branch. A run that fails or pauses is reported, not thrown. */
  run(goal: string, options?: RunOptions): Promise<RunReport>;
  /** Has an agent split a goal into tasks, and saves them as a checklist. It adds no task. */
  plan(goal: string, options?: PlanOptions): Promise<TaskList>;
  /** Has a coordinator delegate a goal. Any code becomes a task, as in `run`. */
  orchestrate(agent: string, goal: string, options?: OrchestrateOptions): Promise<TreeReport>;
  /** Reviews the checkout as it is, unless the options name another change. */
  review(agent: string, options?: ReviewOptions): Promise<TreeReport>;
  /** `run` is a run, a job, a workflow's label or `<project>/<task>`. This also approves paused stages and plans. */
  resume(run: string, verb?: "retry" | "continue" | "abort" | "answer", text?: string): Promise<RunReport>;
  pipe(agents: string[], prompt: string, options?: PipeOptions): Promise<string>;
  /** One job, with its result. */
  job(id: string): Promise<Job>;
  /** What was said and done in a job, or in every job of a run. With `follow` it goes on until that ends. */
  transcript(id: string, options?: { follow?: boolean }): AsyncIterable<TranscriptEvent>;
  /** `since` is a length such as `7d`, or a date. Without options it counts all that is on record. */
  stats(options?: { since?: string; repo?: string }): Promise<Stats>;
  workflows: Workflows;
  board: Board;
  tasks: Tasks;
  mail: Mail;
}

/** A number with its unit: `90s`, `30m`, `1h30m`. */
export type Duration = string;
export type Priority = 1 | 2 | 3 | 4 | 5;

/** Whoever acts. By default `ATDD_WORKFLOW_SEAT`. */
export interface Acting {
  by?: string;
}

// Runs and jobs

export interface RunOptions {
  check?: string[];
  doneWhen?: string[];
  /** Has a plan written first. The run pauses with it, until `resume` approves it or answers. */
  plan?: boolean;
  /** The paths of images or documents for the driver and the reviewer. */
  attach?: string[];
  /** Several make one candidate each. */
  agent?: string | string[];
  /** How many work on it at once, at most 8. The best is kept. */
  candidates?: number;
  reviewer?: string[];
  setup?: string[];
  copy?: string[];
  protect?: string[];
  allow?: string[];
  autonomy?: "edit" | "full";
  rounds?: number;
  /** In dollars. No more agent work starts once the reported or estimated cost has reached it. */
  maxCost?: number;
  timeout?: Duration;
  base?: string;
  merge?: boolean;
  detach?: boolean;
  workflow?: string;
  repo?: string;
}

export interface PlanOptions extends Pick<RunOptions, "timeout" | "workflow" | "repo"> {
  /** The Markdown file to make. */
  out?: string;
  agent?: string;
}

export interface TaskList {
  file: string;
  project: string;
  tasks: { id?: string; title: string }[];
  assumptions: string[];
  questions: string[];
}

export interface TreeOptions {
  /** `<project>/<task>` */
  task?: string;
  branch?: string;
  range?: string;
  jobs?: number;
  maxDepth?: number;
  maxJobs?: number;
  maxTime?: Duration;
  maxWidth?: number;
  maxTokens?: number;
  maxCost?: number;
}

export interface OrchestrateOptions
  extends Omit<RunOptions, "agent" | "candidates" | "plan" | "attach">,
    TreeOptions {
  /** A name that `orchestrate --recipe` takes, such as `review-panel`. */
  recipe?: string;
  action?: "ask" | "review" | "implement";
  skipNativeReviewFanout?: boolean;
}

export interface ReviewOptions
  extends Pick<RunOptions, "base" | "timeout" | "detach" | "workflow" | "repo">,
    TreeOptions {
  /** What to look for. */
  goal?: string;
}

export interface TreeReport extends RunReport {
  decision?: string;
  summary?: string;
  findings?: unknown[];
  /** The coordinator's last answer, where the run neither made nor reviewed code. */
  answer?: string;
}

export interface PipeOptions {
  /** Follows the prompt, as a command's stdin would. */
  input?: string;
  timeout?: Duration;
  workflow?: string;
  repo?: string;
}

export type Outcome =
  | "ready"
  | "merged"
  | "done"
  | "failed"
  | "paused"
  | "running"
  | "queued"
  | "interrupted"
  | "elsewhere"
  | "outside";

export interface Usage {
  input_tokens?: number;
  output_tokens?: number;
  /** Absent if it is unknown. */
  cost_usd?: number;
  /** The part of `cost_usd` that comes from a price in `models.yaml`. */
  estimated_usd?: number;
  /** The figures that only some attempts reported, which are therefore lower limits. */
  partial?: string[];
  /** The figures that no attempt reported. */
  unknown?: string[];
}

export interface RunReport {
  outcome: Outcome;
  root: string;
  project?: string;
  task?: string;
  branch?: string;
  commit?: string | null;
  worktree?: string | null;
  rounds?: number;
  /** Those among `rounds` that spent none, such as a turn for new instructions. */
  free_turns?: number;
  /** The task's latest plan. */
  plan?: { text: string; assumptions: string[]; questions: string[]; agent?: string; approved: boolean };
  attachments?: { name: string; path: string; media_type: string }[];
  /** The words that this call passed on to a run at work. It started nothing. */
  steered?: { id: string; text: string };
  /** The driver's closing words, turn after turn. */
  notes?: string;
  /** How the base's tests do on the new code, and the change's tests on the old. */
  evidence?: {
    old_tests: "unchanged" | "pass" | "fail" | "unknown";
    new_tests: "none" | "fail" | "pass" | "unknown";
  };
  /** The tools that the driver was not allowed to use. */
  denials?: string[];
  /** Files that an agent wrote and Git ignores, and the folder that holds their copies. */
  left_out?: { paths: string[]; copy: string }[];
  candidates?: {
    number: number;
    agent: string;
    commit: string | null;
    checks: "passed" | "failed";
    chosen: boolean;
  }[];
  /** Why that candidate was chosen. */
  chosen_because?: string;
  reason?: string;
  hint?: string;
  usage: Usage;
}

export interface RevertReport extends RunReport {
  /** The target's commit that took the change out. Null until one has. */
  reverted?: string | null;
  conflicts?: string[];
  /** The tasks that depend on it. */
  dependants?: { waiting: string[]; landed: string[] };
}

/** `step` names the attempt or command of `job` that the event is from. */
export type TranscriptEvent = { job: string; step: string } & (
  | { kind: "says" | "thinks" | "error" | "note"; text: string }
  /** A part of a sentence, which the next `words` go on with. */
  | { kind: "words"; text: string }
  /** Output as it was printed. With `replaces` it takes the place of the unfinished line before it. */
  | { kind: "text"; text: string; replaces?: boolean }
  | { kind: "tool"; id: string; text: string }
  /** It answers the `tool` that has its `id`. */
  | { kind: "result"; id: string; text: string; failed: boolean }
  | { kind: "files"; paths: string[] }
  /** With `whole_session` the figures are totals so far, and otherwise they add to earlier ones. */
  | { kind: "usage"; usage: Usage; whole_session?: boolean }
);

/** Each `…_of` is the number of tasks that its figure rests on. A rate that rests on none is null. */
export interface Figures {
  tasks: number;
  first_pass: number;
  first_pass_of: number;
  first_pass_rate: number | null;
  rounds: number;
  rounds_of: number;
  rounds_mean: number | null;
  landed: number;
  reverted: number;
  wins: number;
  wins_of: number;
  time_ms: number;
  usage: Usage;
  /** The part of that time and usage which went into reviews. */
  reviews: { count: number; time_ms: number; usage: Usage };
}

export interface Stats {
  since: string | null;
  project: string | null;
  total: Figures;
  agents: (Figures & { agent: string })[];
  /** Local dates, oldest first. */
  days: (Pick<Stats, "total" | "agents"> & { day: string })[];
}

export type JobState =
  "waiting" | "ready" | "running" | "done" | "failed" | "blocked" | "paused" | "cancelled";

export interface Job {
  id: string;
  name: string;
  state: JobState;
  root: string;
  needs: string[];
  title?: string | null;
  type?: string | null;
  priority?: number | null;
  agent?: string | null;
  workflow?: string | null;
  result?: { answer?: string; decision?: string; summary?: string; commit?: string } | null;
  failure?: { kind: string; message: string; hint?: string } | null;
}

// Workflows

/** A path has a dot or a slash in it, as `spec.md` and `./README` do. */
export type FilePath = `${string}.${string}` | `${string}/${string}`;

export type Stage<Name extends string = string> = {
  name: Name;
  from?: NoInfer<Name> | FilePath | readonly (NoInfer<Name> | FilePath)[];
  /** `code` writes in a worktree. */
  type?: string;
  priority?: Priority;
  timeout?: Duration;
  retry?: number;
  /** Pauses for a person before the stage starts. */
  approve?: boolean;
} & ({ agent: string; title: string; run?: never } | { run: string; title?: string; agent?: never });

export interface Workflow<Name extends string = string> {
  name: string;
  description?: string;
  /** Each input's default, or null for one that must be given. */
  inputs?: Record<string, string | null | { default?: string; description?: string }>;
  stages: readonly Stage<Name>[];
}

export interface WorkflowOptions {
  inputs?: Record<string, string>;
  label?: string;
  jobs?: number;
  /** In dollars. No more agent work starts once the reported or estimated cost has reached it. */
  maxCost?: number;
  board?: boolean;
  detach?: boolean;
  repo?: string;
}

export interface WorkflowStatus {
  label: string;
  state: Outcome | "defined";
  stages: { name: string; state: JobState; job: string | null }[];
  /** Absent until it is first run. */
  root?: string;
  branch?: string;
  commit?: string;
  reason?: string;
  hint?: string;
  usage: Usage;
}

export interface WorkflowPlan {
  name: string;
  /** Stages of one `step` can run side by side. */
  stages: { name: string; step: number; needs: string[]; files: string[] }[];
}

/** A workflow is a value, the path of a file, or a name. */
export interface Workflows {
  /** Starts it, or continues the run that has its label. */
  run(workflow: Workflow | string, options?: WorkflowOptions): Promise<WorkflowStatus>;
  /** Refuses with every fault, and runs nothing. */
  check(workflow: Workflow | string, options?: Pick<WorkflowOptions, "inputs">): Promise<WorkflowPlan>;
  status(label: string): Promise<WorkflowStatus>;
  reset(label: string, options?: { from?: string }): Promise<WorkflowStatus>;
}

// The board

export interface BoardItem extends Acting {
  body?: string;
  type?: string;
  priority?: Priority;
  dependsOn?: string[];
  agent?: string;
  timeout?: Duration;
  retry?: number;
  workflow?: string;
  repo?: string;
}

export interface ClaimedJob extends Job {
  brief: string;
  /** A code job is done in `worktree`. */
  place?: { kind: string; worktree?: string; branch?: string; commit?: string };
}

export interface Board {
  add(title: string, item?: BoardItem): Promise<Job>;
  list(filter?: { state?: JobState; type?: string; workflow?: string; repo?: string }): Promise<Job[]>;
  /** The most urgent job that is ready, or undefined if there is none. `brief` says what to do. */
  claim(options?: Acting & { type?: string[] }): Promise<ClaimedJob | undefined>;
  complete(id: string, options?: Acting & { result?: string; unchanged?: boolean }): Promise<Job>;
  fail(id: string, options?: Acting & { reason?: string }): Promise<Job>;
  cancel(id: string): Promise<Job>;
  retry(id: string, instructions?: string): Promise<Job>;
  /** Works as `deskmoot worker` does, in this process, until no work is left. */
  drain(options?: {
    agent?: string;
    type?: string[];
    jobs?: number;
  }): Promise<{ done: number; failed: number }>;
}

// Tasks

export type TaskStatus = "todo" | "in_progress" | "review" | "done" | "superseded" | "rejected";

export interface Task {
  project: string;
  id: string;
  title: string;
  status: TaskStatus;
  coordinator: string;
  assignee?: string;
  body?: string;
  depends_on?: string[];
  done_when: { text: string; proof?: string }[];
  blocker?: string;
}

export interface TaskBrief {
  title: string;
  doneWhen: string[];
  coordinator: string;
  assignee?: string;
  body?: string;
  source?: string;
  dependsOn?: string[];
}

export interface TaskFilter {
  project?: string;
  status?: TaskStatus;
  coordinator?: string;
  assignee?: string;
  ready?: boolean;
}

/** A task is named `<project>/<task>`. */
export interface Tasks {
  add(task: string, brief: TaskBrief): Promise<Task>;
  /** Replaces the fields that are given. If the task is being run, its driver and reviewer get the new brief. */
  amend(
    task: string,
    brief: Partial<Pick<TaskBrief, "title" | "doneWhen" | "body" | "dependsOn">>,
  ): Promise<Task>;
  /** Goes on with a task. While it is being run, `text` and `attach` steer its driver, and this returns at once. */
  run(task: string, text?: string, options?: RunOptions): Promise<RunReport>;
  /** Without their bodies. */
  list(filter?: TaskFilter): Promise<Task[]>;
  open(task: string): Promise<Task>;
  assign(task: string, options: Acting & { assignee: string }): Promise<Task>;
  start(task: string, options?: Acting): Promise<Task>;
  /** Criteria are counted from 1. */
  prove(
    task: string,
    proof: Acting & { item: number } & ({ proof: string } | { run: string }),
  ): Promise<Task>;
  review(task: string, options?: Acting): Promise<Task>;
  return(task: string, options?: Acting): Promise<Task>;
  done(task: string, options?: Acting): Promise<Task>;
  /** Overrules the choice among the task's candidates. `candidate` is a number or an agent. */
  pick(task: string, candidate: number | string): Promise<RunReport>;
  land(task: string, options?: Acting & { accept?: string }): Promise<RunReport>;
  /** Lands the reverse of a task and reopens it. A conflict or a red check is reported, and changes nothing. */
  revert(task: string, options?: Acting & { reason?: string }): Promise<RevertReport>;
}

// Mail

export interface Thread {
  id: string;
  subject: string;
  participants: string[];
}

export interface Message {
  id: string;
  kind: "message" | "receipt" | "result";
  from: string;
  to: string[] | "all";
  body: string;
  created_at: string;
  in_reply_to?: string;
  expects_result?: boolean;
}

export interface Letter {
  thread: { id: string; subject: string };
  message: Message;
}

/** `from` is by default `ATDD_WORKFLOW_SEAT`. */
export interface Mail {
  start(thread: { with: string[]; subject: string; task?: string }): Promise<Thread>;
  open(thread: string): Promise<Thread & { messages: Message[] }>;
  post(
    thread: string,
    message: { from?: string; to?: string[]; body: string; expectsResult?: boolean },
  ): Promise<Message>;
  receipt(thread: string, message: string, reply?: { from?: string; body?: string }): Promise<Message>;
  result(thread: string, message: string, reply: { from?: string; body: string }): Promise<Message>;
  /** Takes the pending mail, or with `peek` only reads it. */
  inbox(address: string, options?: { peek?: boolean }): Promise<Letter[]>;
}
