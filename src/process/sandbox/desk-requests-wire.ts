// How a confined job has a command carried out. It writes a new id, as a line, to the FIFO in its requests folder.
// A process outside then listens on a socket of that name there, and the two exchange lines of JSON.

/** Inside the sandbox: the requests folder, which the job cannot write. */
export const REQUESTS_VARIABLE = "DESKMOOT_REQUESTS";
/** Outside: the id that this process is to serve. */
export const REQUEST_VARIABLE = "DESKMOOT_REQUEST";
export const REQUESTS_FIFO = "fifo";

/** How long each side waits for the other to turn up. */
export const CONNECT_MS = 60_000;

/** What the serving process reads on stdin. It comes from the runner, and never passes through the job. */
export interface Requester {
  desk: string;
  job: string;
  /** The folder of the job's process, and the folder that it works in. */
  folder: string;
  worktree: string;
  env: NodeJS.ProcessEnv;
}

/** All that the job says, and none of it is trusted. */
export interface Request {
  name: string;
  values: Record<string, unknown>;
  hasTextFiles: boolean;
}

/** The job answers `read` with the text, and `item` with anything once that is written out. */
export type DeskReply =
  | { kind: "note" | "warn"; text: string }
  | { kind: "update" | "finish"; key: string; value: unknown }
  | { kind: "read"; file: string; maxBytes: number }
  | { kind: "item" | "output"; value: unknown }
  | { kind: "error"; code: string; message: string; hint: string | null };
