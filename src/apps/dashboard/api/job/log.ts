import { lstatSync } from "node:fs";
import { basename } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as v from "valibot";
import type { LogEntry } from "../../../../agents/adapter.ts";
import { ADAPTERS } from "../../../../agents/adapters.ts";
import { parseEvent } from "../../../../agents/transcript.ts";
import { withoutPadding } from "../../../../base/secrets/files.ts";
import { rememberRunSecrets } from "../../../../engine/known-secrets.ts";
import { isOver, readJob, runIdOf } from "../../../../engine/records/job.ts";
import type { Job } from "../../../../engine/records/job-schema.ts";
import { type Run, readRun } from "../../../../engine/records/run.ts";
import { logsOf } from "../../../../features/history/log-reader.ts";
import { outputFile, processState, readMaskedOutput, type Stream } from "../../../../process/state.ts";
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
}

/** Nothing for a link, which a program could leave in its log's place. */
function logStats(folder: string, stream: Stream): { file: string; size: number } | undefined {
  const stats = lstatSync(outputFile(folder, stream), { throwIfNoEntry: false });
  return stats?.isFile() ? { file: String(stats.ino), size: stats.size } : undefined;
}

/** The end of a log, or what comes `before` or `after` a position. Whole lines where they fit. */
export function readPiece(folder: string, stream: Stream, cursor: Cursor, growing: boolean): Piece {
  const { file, size } = logStats(folder, stream) ?? { file: "", size: 0 };
  const { after, before } = cursor;
  const position = after ?? before;
  const joins = position !== undefined && cursor.file === file && position <= size;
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

const AnyEvent = v.looseObject({ type: v.string() });

// A record does not say which runtime wrote its log, and the portfolio may have changed since.
const NARRATORS = Object.values(ADAPTERS).flatMap(({ narrator }) => narrator ?? []);

/** Output as it was printed, less a terminal's colours. */
export function plainEntries(output: string): LogEntry[] {
  return output === "" ? [] : [{ kind: "text", text: stripVTControlCharacters(output) }];
}

/** What an agent said and did. A line that is no known event stays as it is. */
export function agentEntries(output: string): LogEntry[] {
  const entries: LogEntry[] = [];

  for (const line of output.split(/(?<=\n)/)) {
    for (const { kind, text } of narrated(line) ?? plainEntries(line)) {
      const last = entries.at(-1);
      const plain = stripVTControlCharacters(text);
      const isRepeat = last?.kind === kind && last.text === plain && kind === "error";

      if (last?.kind === kind && (kind === "text" || kind === "words")) last.text += plain;
      else if (!isRepeat) entries.push({ kind, text: plain });
    }
  }
  return entries;
}

function narrated(line: string): LogEntry[] | undefined {
  const event = line.startsWith("{") ? parseEvent(AnyEvent, line) : undefined;
  const narrators = NARRATORS.filter(({ eventTypes }) => event && eventTypes.test(event.type));
  if (narrators.length === 0) return undefined;

  return narrators.map(({ narrate }) => narrate(event)).find((entries) => entries.length > 0) ?? [];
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
    const steps = logsOf(desk, [job]).map(({ step, folder }) => ({
      key: basename(folder),
      name: step,
      folder,
      stdout: logStats(folder, "stdout")?.size ?? 0,
      stderr: logStats(folder, "stderr")?.size ?? 0,
    }));
    const listed = steps.map(({ folder: _folder, ...step }) => step);

    const step =
      steps.find(({ key }) => key === asked.step) ??
      steps.findLast(({ key }) => /^\d+$/.test(key)) ??
      steps.at(-1);
    if (!step) return { steps: listed, absence: absenceOf(desk, job, run) };

    const stream = asked.stream ?? (step.stdout === 0 && step.stderr > 0 ? "stderr" : "stdout");
    const growing = processState(step.folder) === "alive";
    const place = `${step.key}/${stream}/`;
    const file = asked.source?.startsWith(place) ? asked.source.slice(place.length) : undefined;
    const { text, file: read, ...piece } = readPiece(step.folder, stream, { file, after, before }, growing);

    const events = stream === "stdout" && job.attempts[Number(step.key) - 1]?.agent !== undefined;
    const entries = events && !asked.raw ? agentEntries(text) : plainEntries(text);
    return {
      steps: listed,
      shown: { step: step.key, stream, events, growing },
      piece: { ...piece, source: place + read, entries },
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
