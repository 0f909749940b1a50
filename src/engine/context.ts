import type { Store } from "../store/store.ts";
import type { Fleet } from "./fleet.ts";
import type { Registry } from "./registry.ts";
import type { Seen } from "./seen.ts";

export interface ProgressStep {
  /** A new label under the same key is a new step. */
  label: string;
  /** What is happening within the step. Only a terminal shows it. */
  detail?: string;
  /** The last few things that its agent did, oldest first. Only a terminal asks for them. */
  recent?(): string[];
  /** Milliseconds since the epoch. */
  startedAt: number;
  /** What it is part of, the topmost first. Steps that share these are drawn as one tree. */
  under?: { key: string; label: string; detail?: string; startedAt: number }[];
}

export interface ProgressDisplay {
  update(key: string, step: ProgressStep): void;
  /** Ends the key's step, leaving `text` as its lasting line. */
  finish(key: string, outcome: { ok: boolean; text: string }): void;
}

/** What to do when the default Desk does not exist yet. Any other missing Desk is always refused. */
export interface DeskNeed {
  create?: boolean;
  /** For commands that only list: it reads as empty, and is not created. */
  orEmpty?: boolean;
}

/** All that a command knows of the world. Each front door makes its own. */
export interface Context {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** `--root`, if it was given. */
  root: string | undefined;
  desk(need?: DeskNeed): Promise<Store>;
  registry: Registry;
  /**
   * Reading this asks for it: from then on SIGINT, SIGTERM and SIGHUP abort it and no longer end the
   * process, and the command must clean up and return or throw. The exit status is then 130.
   */
  readonly signal: AbortSignal;
  note(text: string): void;
  warn(text: string): void;
  progress: ProgressDisplay;
  /** All the text piped in, or nothing on a terminal. */
  stdin(): Promise<string>;
  /** Asks a person at the terminal for a yes. With nobody there, the answer is no. */
  confirm?(question: string): Promise<boolean>;
  /** The files that the command's long texts were read from. */
  textFiles?: string[];
  /** Set where those files cannot be examined, so that their text counts as ignored by Git. */
  withholdsText?: boolean;
  /** For a confined job, which reads the files that it names with its own rights. */
  readFile?(file: string, maxBytes: number): Promise<string>;
  /** Given by a front door that showed the work. A landing, a revert or an answer goes only to that. */
  seen?: Seen;
  /** The argv that starts this program again. */
  selfCommand: string[];
  /** Present while the command hands its jobs to a queue. */
  fleet?: Fleet;
  /** Where the output is one answer of bounded size: its `room` in characters, and when nobody awaits it. */
  reply?: { room: number; abandoned: AbortSignal };
}
