/** What an agent may do: look only, edit its folder and run the allowed commands, or anything. */
export type Mode = "read" | "edit" | "full";

export interface Image {
  path: string;
  mediaType: string;
}

/** A person's files, which the prompt names. They all lie in `folder`, which the agent must be able to read. */
export interface AttachedFiles {
  folder: string;
  /** To be shown to the model with the prompt. */
  images: Image[];
  documents: string[];
}

/** A person's words, as an agent at work gets them. */
export interface SteeringMessage {
  id: string;
  text: string;
}

export interface LaunchRequest {
  /** The program and the user's own arguments for it, from the portfolio. */
  executable: string;
  args: string[];
  cwd: string;
  /** The environment that the agent will get, for adapters that extend a setting found there. */
  env: Readonly<Record<string, string>>;
  mode: Mode;
  /** Commands that `edit` mode may run, each with any further arguments: `npm`, `make test`. */
  allow: string[];
  /** The session to go on with. */
  session?: string;
  /** These two replace what `args` say. */
  model?: string;
  effort?: string;
  /** A private folder outside `cwd`, for files that the launch needs. */
  scratch: string;
  /** It will run in Deskmoot's sandbox, where its own cannot start and a driver may run any command. */
  confined?: boolean;
  attached?: AttachedFiles;
  /** While the agent works, this file may appear or be replaced. It holds a JSON list of `SteeringMessage`. */
  steeringFile?: string;
}

export interface Launch {
  /** The prompt always arrives on stdin. */
  argv: string[];
  /** Added to the job's environment. */
  env: Record<string, string>;
}

/**
 * A folder in which a program keeps its state. In the sandbox, whatever is not named here is read-only, and
 * whatever the program adds to the folder goes with the job. Names are relative to the folder.
 */
export interface StateFolder {
  path: string;
  /** Files that it rewrites when a token rotates. Each program writes in place where it cannot rename. */
  logins?: string[];
  /** A JSON file of logins by provider that can also name a command or settings. Only renewed tokens last. */
  guardedLogin?: string;
  /** Folders whose contents last. */
  sessions?: string[];
  /** Locks, logs and the like, of which a job starts with none. A `*` stands for any text. */
  temporary?: string[];
  /** What stays read-only though it lies within one of those. */
  settings?: string[];
}

/** What a program needs in the sandbox beyond any job's rights. */
export interface Needs {
  folders: StateFolder[];
  /** Files that it reads, outside those folders. */
  reads?: string[];
  /** The variables of its provider. A `*` stands for any text. */
  variables: string[];
  env?: Record<string, string>;
}

export interface State {
  /** Where its logins may lie, which no other job may read. */
  homes(env: NodeJS.ProcessEnv): string[];
  needs(request: LaunchRequest): Needs;
}

export const USAGE_FIGURES = ["input_tokens", "output_tokens", "cost_usd"] as const;

/** A count that the runtime does not report is absent, never zero. `input_tokens` includes cached ones. */
export type Usage = Partial<Record<(typeof USAGE_FIGURES)[number] | "cached_input_tokens", number>>;

export type AgentFailureKind =
  /** Worth waiting for: the same agent will work again soon. */
  | "rate_limit"
  | "outage"
  /** The agent's allowance is used up, so another agent should take over. */
  | "usage_limit"
  /** Only a person can mend these. */
  | "login"
  | "sandbox"
  /** The session to resume is gone. */
  | "lost_session"
  /** The model's context window or output limit ran out, so the session is not worth resuming. */
  | "token_limit"
  | "error";

export interface AgentFailure {
  kind: AgentFailureKind;
  message: string;
  hint?: string;
  /** How long the runtime said to wait. */
  retryAfterMs?: number;
  /** When the usage limit ends, in milliseconds since 1970, if the runtime has a field for that. */
  resetsAt?: number;
}

/** `status` is absent when the program was ended for lingering or stalling. `stderr` is its last part. */
export interface Exit {
  status: number | undefined;
  stderr: string;
}

export type Conclusion = { answer: string } | { failure: AgentFailure };

/** Reads one attempt's stdout, a line at a time, in bounded memory. */
export interface Transcript {
  read(line: string): void;
  /** Gets the start of a line that is too long to read. */
  miss?(start: string): void;
  readonly session: string | undefined;
  readonly usage: Usage;
  /** In dollars, for tokens that the runtime would have priced had it not been cut short. */
  readonly estimatedCost?: number;
  /** A few words on what the agent is doing now, such as `editing src/retry.js`. */
  readonly activity: string | undefined;
  /** A tool call is under way, so silence is no stall. */
  readonly usingTool: boolean;
  /** The final event has come; the program has only to exit. */
  readonly finished: boolean;
  /** The commands or tools that the runtime refused to the agent. */
  readonly denials: string[];
  conclude(exit: Exit): Conclusion;
}

/** One thing that an agent said or did, in the same terms for every runtime. */
export type AgentEvent =
  /** Output as it was printed. With `replaces` it takes the place of the unfinished line before it. */
  | { kind: "text"; text: string; replaces?: boolean }
  /** `words` is a part of a sentence, which the next `words` go on with. */
  | { kind: "says" | "words" | "thinks" | "error" | "note"; text: string }
  /** `edits` are the files that the call changes if it succeeds. */
  | { kind: "tool"; id: string; text: string; edits?: string[] }
  /** `call` is the text of its call, where something else came between the two. */
  | { kind: "result"; id: string; text: string; failed: boolean; call?: string }
  | { kind: "files"; paths: string[] }
  /** With `whole_session` the figures are totals so far, and otherwise they add to earlier ones. */
  | { kind: "usage"; usage: Usage; whole_session?: boolean };

/** How a runtime's output reads to a person. */
export interface Narrator {
  /** The `type` of each event that the runtime prints, whether or not it tells a reader anything. */
  eventTypes: RegExp;
  narrate(event: unknown): AgentEvent[];
}

/** The options by which a program is told its model, in each spelling, and its effort. */
export interface ChoiceOptions {
  model: string[];
  effort?: string;
}

/** How a program opens its own interface. */
export interface Interactive {
  /** The option or subcommand before the id of a session to go on with. */
  resume: string;
  /** What precedes the first prompt. Without `--`, an option that takes a list would swallow it. */
  prompt: string;
  /** The arguments for an effort, where the option of a headless run does not serve. */
  effort?(effort: string): string[];
  /** The variables that lead it to the sessions of the jobs in `cwd`, where those lie apart from the user's. */
  findSessions?(env: NodeJS.ProcessEnv, cwd: string): Record<string, string>;
}

export interface Adapter {
  /** Its name in `models.yaml`. */
  runtime: string;
  /** The name that people know it by: `Claude Code`. */
  title: string;
  /** The program's usual name on PATH, how to get it, and its oldest version that will do. Absent for `acp` and `command`. */
  program?: { name: string; install: string; minimum: string };
  /** Which of `AGENTS.md` and `CLAUDE.md` the runtime, as launched here, loads by itself. */
  instructionFiles: string[];
  /** Variables whose key the runtime may prefer to the user's subscription. */
  keyVariables: string[];
  /** Variables by which a running session of this agent marks its children. */
  sessionVariables: string[];
  /** Whether it prints events as it works, so that a long silence means a stall. */
  streams: boolean;
  /** The most characters that it takes on stdin. A longer prompt reaches it as a file to read. */
  longestPrompt?: number;
  /** The usage figures that a resumed session reports as totals so far, not for that turn alone. */
  runningTotals: (keyof Usage)[];
  /** Its reasoning effort cannot be set for one run. */
  ignoresEffort?: boolean;
  /** For each mode that the runtime cannot enforce without Deskmoot's sandbox, a sentence that says so. */
  unenforced: Partial<Record<Mode, string>>;
  /** Only its own sandbox keeps it from writing in `read`, so inside ours its folder must be read-only. */
  readsBySandbox?: boolean;
  /** It cannot be told to leave out the hooks and settings of the folder that it works in. */
  loadsFolderSettings?: boolean;
  /** Absent for `acp` and `command`. */
  state?: State;
  choiceOptions: ChoiceOptions;
  /** Absent where it cannot sit in a pane. */
  interactive?: Interactive;
  launch(request: LaunchRequest): Launch;
  /**
   * For a runtime that takes up `steeringFile` in mid-turn: the id of the message that this line of output shows
   * to have joined the conversation. Any other runtime is stopped and resumed.
   */
  steeringTaken?(line: string): string | undefined;
  transcript(): Transcript;
  /**
   * For a runtime that prints its usage only at the end: what its session's file shows of an attempt that
   * began at `since`, in milliseconds since 1970, and printed none. `runningTotals` holds for this too.
   */
  savedUsage?(session: string, env: NodeJS.ProcessEnv, since: number): Usage;
  /** Absent where the output is plain text. */
  narrator?: Narrator;
}
