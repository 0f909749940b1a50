import {
  appendFileSync,
  existsSync,
  mkdirSync,
  opendirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { digest } from "../../base/names.ts";
import { foldersUpFrom } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { gitDirAt, hasReftable, REFTABLE_LIST } from "../../git/layout.ts";
import { tryRead } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { newMode } from "../../store/write.ts";
import { allPlaces, isMailId, type MessagePlace, threadIds } from "./paths.ts";

/** Up to here, asking every thread costs about as much as asking the index. */
const FEW_THREADS = 200;

const SHARDS = 256;

const OWN_COMMIT = /\tcommit(?: \((?:initial|amend)\))?:/;

function openIndex(desk: Store): PairIndex {
  return new PairIndex(desk.local("index", "message-threads"));
}

export function indexMessage(desk: Store, { thread, message }: MessagePlace): void {
  openIndex(desk).add([[message, thread]]);
}

/** The threads that hold a message of this id. The index only says where to look. */
export function threadsHolding(desk: Store, message: string): string[] {
  const holds = (thread: string): boolean =>
    isMailId("T", thread) && existsSync(`${desk.root}/threads/${thread}/${message}.yaml`);
  if (hasFewThreads(desk)) return threadIds(desk).filter(holds);

  const index = openIndex(desk);
  const look = startLook(desk, "indexed");
  const indexed = look.since === "nothing" ? index.get(message).filter(holds) : [];
  if (indexed.length > 0) return indexed;

  const found = threadIds(desk).filter(holds);
  if (found.length > 0) {
    const unknown = allPlaces(desk).filter((place) => !index.get(place.message).includes(place.thread));
    index.add(unknown.map((place) => [place.message, place.thread]));
    look.finish();
  }
  return found;
}

function hasFewThreads(desk: Store): boolean {
  if (!existsSync(desk.path("threads"))) return true;

  const entries = opendirSync(desk.path("threads"));
  try {
    for (let count = 0; count <= FEW_THREADS; count++) if (!entries.readSync()) return true;
    return false;
  } finally {
    entries.closeSync();
  }
}

type Pair = [key: string, value: string];

/**
 * Pairs of words in a folder of this machine's, spread over files so that one look-up reads little. Writes
 * are not durable, and may fail: whoever keeps a ledger must come to no harm when it forgets.
 */
export class PairIndex {
  readonly #shards = new Map<string, Map<string, string[]>>();

  constructor(private readonly folder: string) {}

  get(key: string): string[] {
    return this.#shard(this.#pathOf(key)).get(key) ?? [];
  }

  /** Reads nothing, so it may repeat a pair. */
  add(pairs: Pair[]): void {
    const additions = new Map<string, string>();
    for (const [key, value] of pairs) {
      const path = this.#pathOf(key);
      // The line break comes first, so that a torn write spoils no later line.
      additions.set(path, `${additions.get(path) ?? ""}\n${key}\t${value}`);
    }

    for (const [path, text] of additions) {
      this.#shards.delete(path);
      unlessSystemError(() => {
        mkdirSync(dirname(path), { recursive: true, mode: newMode(path, "folder") });
        appendFileSync(path, text, { mode: newMode(path, "file") });
      });
    }
  }

  #pathOf(key: string): string {
    const hash = Buffer.from(key).reduce((sum, byte) => (sum * 31 + byte) % 65_521, 0);
    return `${this.folder}/${hash % SHARDS}`;
  }

  #shard(path: string): Map<string, string[]> {
    const known = this.#shards.get(path);
    if (known) return known;

    const shard = new Map<string, string[]>();
    for (const line of new Set(tryRead(path)?.split("\n"))) {
      const [key, value] = line.split("\t");
      if (key && value) shard.set(key, [...(shard.get(key) ?? []), value]);
    }
    this.#shards.set(path, shard);
    return shard;
  }
}

interface Look {
  /** `moved`: Git has pulled, merged or checked out since, and so may have brought mail. */
  since: "never" | "moved" | "nothing";
  /** Call when the Desk has been gone through. It records the moment before, so nothing falls between. */
  finish(): void;
}

/** What happened since the last look under this name. Git logs a move of HEAD after it wrote the files. */
export function startLook(desk: Store, name: string): Look {
  const markFile = desk.local("mail", `${name}.mark`);
  const gitDir = gitDirAround(resolve(desk.root));
  const log = gitDir && join(gitDir, "logs", "HEAD");
  // A reftable's log is not text, but each change to a ref gives it a new list of tables.
  const tables = gitDir && hasReftable(gitDir) ? tryRead(join(gitDir, REFTABLE_LIST)) : undefined;
  const stats = log === undefined ? undefined : statSync(log, { throwIfNoEntry: false });
  const present = tables ? digest(tables, 16) : `${stats?.ino ?? 0} ${stats?.size ?? 0}`;
  const mark = tryRead(markFile);

  const finish = (): void =>
    unlessSystemError(() => {
      mkdirSync(dirname(markFile), { recursive: true });
      writeFileSync(markFile, present);
    });

  if (mark === undefined) return { since: "never", finish };
  if (tables && mark !== present) return { since: "moved", finish };
  if (mark === present || !log || !stats) return { since: "nothing", finish };

  const [inode, size = 0] = mark.split(" ").map(Number);
  const wasRewritten = size > 0 && (inode !== stats.ino || size > stats.size);
  const entries = readFileSync(log).subarray(size).toString().split("\n").filter(Boolean);
  if (wasRewritten || !entries.every((entry) => OWN_COMMIT.test(entry))) return { since: "moved", finish };

  finish();
  return { since: "nothing", finish };
}

function gitDirAround(folder: string): string | undefined {
  const checkout = foldersUpFrom(folder).find((each) => existsSync(join(each, ".git")));
  return checkout && gitDirAt(checkout);
}
