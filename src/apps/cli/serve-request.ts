import { once } from "node:events";
import { mkdirSync, mkdtempSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { mask, rememberVariables } from "../../base/secrets/mask.ts";
import { asCaller, notForJobs, requireJobRight, withJob } from "../../commands/call/calling-job.ts";
import { describeFailure } from "../../commands/call/command.ts";
import type { InputFields } from "../../commands/call/fields.ts";
import { inputFrom } from "../../commands/call/input.ts";
import { JOB_RIGHTS } from "../../commands/call/job-rights.ts";
import { resolveTaskNames } from "../../commands/call/task-names.ts";
import type { Entry } from "../../commands/table.ts";
import type { Context } from "../../engine/context.ts";
import { STDIN } from "../../engine/given-text.ts";
import { readJob } from "../../engine/records/job.ts";
import type { Job } from "../../engine/records/job-schema.ts";
import { readRun } from "../../engine/records/run.ts";
import { itemsFolder } from "../../features/gc/old-files.ts";
import {
  CONNECT_MS,
  type DeskReply,
  REQUEST_VARIABLE,
  type Request,
  type Requester,
} from "../../process/sandbox/desk-requests-wire.ts";
import { processMarker } from "../../process/state.ts";
import { registry } from "../../registry.ts";
import { Store } from "../../store/store.ts";
import { typedCommand } from "./arguments.ts";
import { Interruption } from "./terminal.ts";

const STDIN_BYTES = 16 * 1024 * 1024;

interface Peer {
  send(reply: DeskReply): void;
  receive(): Promise<unknown>;
}

/** Carries out one command for a confined job, outside its sandbox. It starts in the job's requests folder. */
export async function serveRequest(table: Entry[], id: string): Promise<never> {
  if (!/^[0-9a-f]{1,32}$/.test(id)) process.exit(1);

  const requester = (await json(process.stdin)) as Requester;
  delete process.env[REQUEST_VARIABLE];
  // With the job's marker, what this starts ends with the job.
  Object.assign(process.env, requester.env, { [processMarker(requester.folder)]: "1" });
  rememberVariables(process.env);

  const socket = await acceptOne(id);
  const peer = peerOn(socket);
  let last: DeskReply;
  let help = "";
  try {
    const request = (await peer.receive()) as Request;
    help = typedCommand(request.name, "--help");
    last = { kind: "output", value: await carryOut(table, requester, request, peer) };
  } catch (thrown) {
    last = { kind: "error", ...describeFailure(thrown, help, {}).error };
  }

  await new Promise((written) => socket.write(lineOf(last), written));
  process.exit(0);
}

/** Masked here, since the job does not know the secrets that were withheld from it. */
function lineOf(reply: DeskReply): string {
  return `${mask(JSON.stringify(reply))}\n`;
}

async function acceptOne(id: string): Promise<Socket> {
  const server = createServer().listen({ path: `./${id}` });
  try {
    const [socket] = await once(server, "connection", { signal: AbortSignal.timeout(CONNECT_MS) });
    return socket;
  } finally {
    server.close();
  }
}

function peerOn(socket: Socket): Peer {
  const reader = createInterface({ input: socket }).on("error", () => {});
  const lines = reader[Symbol.asyncIterator]();
  // A command whose caller has gone ends as it would have with that caller.
  socket.on("error", () => {}).on("close", () => process.kill(process.pid, "SIGTERM"));
  return {
    send: (reply) => void socket.write(lineOf(reply)),
    async receive() {
      const { done, value } = await lines.next();
      if (done) throw new Error("The job no longer waits for this command.");
      return JSON.parse(value);
    },
  };
}

async function carryOut(
  table: Entry[],
  requester: Requester,
  request: Request,
  peer: Peer,
): Promise<unknown> {
  const desk = new Store(requester.desk);
  const job = readJob(desk, requester.job);
  const caller = asCaller(desk, job);

  const entry = table.find(({ name }) => name === request.name);
  if (!entry || JOB_RIGHTS[entry.name]?.does === "inside") {
    throw notForJobs(job.id, "have that done outside its sandbox");
  }

  const { default: command } = await entry.load();
  const { DESKMOOT_QUEUE: _queue, DESKMOOT_DETACHED: _run, ...runners } = process.env;
  const env = withJob({ ...runners, ATDD_WORKFLOW_ROOT: desk.root }, caller);
  const input = inputFrom(withTasksAsText(command.input), request.values, env);
  const context = contextOf(peer, { desk, env, cwd: trustedFolder(desk, job, requester, entry.name) });
  await requireJobRight(caller, entry.name, command, input, () =>
    resolveTaskNames(entry.name, command.input, input, context),
  );

  // Only Git could tell whether such a file is ignored, and it must not run where the job says.
  context.withholdsText = request.hasTextFiles === true;
  if (command.run) return command.run(input, context);

  for await (const value of command.stream(input, context)) {
    peer.send({ kind: "item", value });
    await peer.receive();
  }
  return undefined;
}

/** A job sends a task's name as it was typed, since it may be unable to read the Desk. */
function withTasksAsText(fields: InputFields): InputFields {
  const entries = Object.entries(fields).map(([key, declared]) => [
    key,
    declared.kind === "task" ? { ...declared, kind: declared.several ? "list" : "text" } : declared,
  ]);
  return Object.fromEntries(entries);
}

/** Commands run Git in their folder, so it must be one whose `.git` the job cannot have made. */
function trustedFolder(desk: Store, job: Job, { worktree, env }: Requester, name: string): string {
  const { site } = readRun(desk, job.root);
  if (site) return job.place && job.place.kind !== "folder" ? worktree : site.checkout;
  if (name !== "board add") return "/";

  // An item without a repository is done in the folder where it was added.
  const folders = itemsFolder(env);
  mkdirSync(folders, { recursive: true });
  return mkdtempSync(join(folders, `${job.root}-`));
}

function contextOf(peer: Peer, { desk, env, cwd }: Pick<Context, "env" | "cwd"> & { desk: Store }): Context {
  const note = (text: string): void => peer.send({ kind: "note", text });
  const interruption = new Interruption(note);
  const readFile = async (file: string, maxBytes: number): Promise<string> => {
    peer.send({ kind: "read", file, maxBytes });
    return String(await peer.receive()).slice(0, maxBytes);
  };

  return {
    cwd,
    env,
    root: desk.root,
    desk: async () => desk,
    registry,
    get signal(): AbortSignal {
      return interruption.signal;
    },
    note,
    warn: (text) => peer.send({ kind: "warn", text }),
    progress: {
      update: (key, value) => peer.send({ kind: "update", key, value }),
      finish: (key, value) => peer.send({ kind: "finish", key, value }),
    },
    stdin: () => readFile(STDIN, STDIN_BYTES),
    readFile,
    selfCommand: [process.execPath, ...process.argv.slice(1, 2)],
  };
}
