import { lstatSync } from "node:fs";
import { basename } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { AgentEvent } from "../../../../agents/adapter.ts";
import { EventReader } from "../../../../agents/event-reader.ts";
import { withoutPadding } from "../../../../base/secrets/files.ts";
import { rememberRunSecrets } from "../../../../engine/known-secrets.ts";
import { isOver, readJob, runIdOf } from "../../../../engine/records/job.ts";
import type { Job } from "../../../../engine/records/job-schema.ts";
import { type Run, readRun } from "../../../../engine/records/run.ts";
import { gistOfFigures } from "../../../../features/history/event-text.ts";
import { logsOf } from "../../../../features/history/log-reader.ts";
import {
  outputFile,
  processState,
  readMaskedOutput,
  type Stream,
  settledOutputSize,
} from "../../../../process/state.ts";
import { machineId } from "../../../../store/machine.ts";
import type { Store } from "../../../../store/store.ts";
import { defineQuery, param } from "../query.ts";

const PIECE_BYTES = 128 * 1024;
/** A reader who is further behind than this is taken to the end. */
const MOST_BEHIND_BYTES = 8 * PIECE_BYTES;

interface Cursor {
  /** The file that the positions are of. An oversized log is replaced by a shortened one. */
  file?: string;
  after?: number;
  before?: number;
}

interface Piece {
  file: string;
  start: number;
  end: number;
  size: number;
  /** It does not join what the reader has, which is to be dropped. */
  fresh: boolean;
  text: string;
  /** The line that is still being written. */
  unfinished: string;
}

/** Nothing for a link, which a program could leave in its log's place. */
function logStats(folder: string, stream: Stream): { file: string; size: number } | undefined {
  const stats = lstatSync(outputFile(folder, stream), { throwIfNoEntry: false });
  return stats?.isFile() ? { file: String(stats.ino), size: stats.size } : undefined;
}

/** The end of a log, or what comes `before` or `after` a position. Whole lines where they fit. */
export function readPiece(folder: string, stream: Stream, cursor: Cursor, growing: boolean): Piece {
  const { file, size: written } = logStats(folder, stream) ?? { file: "", size: 0 };
  const { after, before } = cursor;
  const position = after ?? before;
  const joins = position !== undefined && cursor.file === file && position <= written;
  const settled = growing && written > 0 ? settledOutputSize(folder, stream, written) : written;
  const size = joins ? Math.max(settled, position) : settled;
  const fresh = !joins || (after !== undefined && size - after > MOST_BEHIND_BYTES);

  const forwards = !fresh && after !== undefined;
  const limit = fresh ? size : forwards ? Math.min(size, after + PIECE_BYTES) : position;
  const from = forwards ? after : Math.max(0, limit - PIECE_BYTES);
  const bytes = from === limit ? Buffer.alloc(0) : readMaskedOutput(folder, stream, from, limit - from);

  const head = forwards || from === 0 ? 0 : firstBoundary(bytes);
  const goesOn = (forwards || fresh) && (growing || limit < size);
  const tail = goesOn ? Math.max(head, lastBoundary(bytes)) : bytes.length;
  return {
    file,
    size,
    fresh,
    start: from + head,
    end: from + tail,
    text: withoutPadding(bytes.toString("utf8", head, tail)),
    unfinished: limit === size ? withoutPadding(bytes.toString("utf8", tail)) : "",
  };
}

function firstBoundary(bytes: Buffer): number {
  const line = bytes.subarray(0, -1).indexOf("\n") + 1;
  return line || Math.max(0, bytes.subarray(0, 4).findIndex(startsCharacter));
}

/** A line that is still being written waits for its end, unless it fills a piece. */
function lastBoundary(bytes: Buffer): number {
  const line = bytes.lastIndexOf("\n") + 1;
  if (line > 0 || bytes.length < PIECE_BYTES) return line;
  return bytes.length - 4 + bytes.subarray(-4).findLastIndex(startsCharacter);
}

function startsCharacter(byte: number): boolean {
  return (byte & 0b1100_0000) !== 0b1000_0000;
}

interface LogEntry {
  kind: AgentEvent["kind"];
  text: string;
  /** The tool call that it begins or ends. */
  call?: string;
  failed?: boolean;
}

/** The events of a piece of output as the page lists them, less a terminal's colours. */
export function entriesIn(output: string, reader: EventReader): LogEntry[] {
  return [...reader.read(output), ...reader.end()].flatMap(toEntry);
}

function toEntry(event: AgentEvent): LogEntry[] {
  if (event.kind === "files" || event.kind === "usage")
    return [{ kind: event.kind, text: gistOfFigures(event) }];

  const text = stripVTControlCharacters(event.text);
  if (event.kind === "result") return [{ kind: "result", text, call: event.id, failed: event.failed }];
  return [{ kind: event.kind, text, ...(event.kind === "tool" && { call: event.id }) }];
}

/**
 * One piece of one stream of one of a job's processes; by default, the end of the latest. `step` only picks
 * among the folders that are found, and no field of a record goes into a path.
 */
export const log = defineQuery({
  input: {
    id: param.required(),
    step: param.text(),
    stream: param.choice(["stdout", "stderr"]),
    raw: param.text(),
    /** The `source` of the piece that `after` or `before` goes on from. */
    source: param.text(),
    after: param.position(),
    before: param.position(),
  },

  run({ id, after, before, ...asked }, { desk, context }) {
    const job = { ...readJob(desk, id), id };
    const run = readRun(desk, runIdOf(id));
    rememberRunSecrets(run, context.env);
    const steps = logsOf(desk, [job], context.env).map(({ step, folder, reader }) => ({
      key: basename(folder),
      name: step,
      folder,
      reader,
      stdout: logStats(folder, "stdout")?.size ?? 0,
      stderr: logStats(folder, "stderr")?.size ?? 0,
    }));
    const listed = steps.map(({ folder: _folder, reader: _reader, ...step }) => step);

    const step =
      steps.find(({ key }) => key === asked.step) ??
      steps.findLast(({ key }) => /^\d+$/.test(key)) ??
      steps.at(-1);
    if (!step) return { steps: listed, absence: absenceOf(desk, job, run) };

    const stream = asked.stream ?? (step.stdout === 0 && step.stderr > 0 ? "stderr" : "stdout");
    const growing = processState(step.folder) === "alive";
    const place = `${step.key}/${stream}/`;
    const file = asked.source?.startsWith(place) ? asked.source.slice(place.length) : undefined;
    const {
      text,
      unfinished,
      file: read,
      ...piece
    } = readPiece(step.folder, stream, { file, after, before }, growing);

    const events = stream === "stdout" && job.attempts[Number(step.key) - 1]?.agent !== undefined;
    const reader = (): EventReader => (asked.raw ? new EventReader() : step.reader(stream));
    const entries = entriesIn(text, reader());
    const pending = reader().readUnfinished(unfinished).flatMap(toEntry);
    return {
      steps: listed,
      shown: { step: step.key, stream, events, growing },
      piece: { ...piece, source: place + read, entries, pending },
    };
  },
});

function absenceOf(desk: Store, job: Job, run: Run): string {
  if (job.outside) return "This job records work done outside Deskmoot, so there is no log.";
  if (job.carried_from) return `Its result was carried over from ${job.carried_from}, which has the log.`;
  if (job.attempts.length === 0) {
    return isOver(job)
      ? "This job started no program, so there is no log."
      : "This job has started no program yet.";
  }

  const machine = job.claimed?.machine ?? run.machine;
  if (machine !== machineId(desk)) return `The log is on the machine that ran this job (${machine}).`;
  return isOver(job)
    ? "The log was cleared from this machine."
    : "This job has no output on this machine yet.";
}
