import { StringDecoder } from "node:string_decoder";
import QuickLRU from "quick-lru";
import { digest } from "../../base/names.ts";
import { findSecrets } from "../../base/secrets/mask.ts";
import type { Secret } from "../../base/secrets/values.ts";
import type { Leak } from "../../desk/gate/gate.ts";
import {
  changedBlobs,
  commitsIn,
  type Range,
  type RangeCommit,
  readObjects,
  textsHeldBy,
} from "../../git/range.ts";

const LARGE_FILE_BYTES = 5 * 1024 * 1024;
const WINDOW = 1024 * 1024;
/** Longer than any secret, so that each lies whole in some window. */
const OVERLAP = 32 * 1024;
/** A token is known by what comes before it too. */
const LEAD = 256;
const SIFTED_AT_ONCE = 500;
const MOST_LINES_OF_A_FILE = 10;
const MOST_LEAKS = 50;

export interface Scan {
  /** The first few, with those of the last commit's files first. */
  leaks: Leak[];
  /** The commits that bring a secret. */
  commits: string[];
  /** The files of the last commit that hold one. */
  paths: string[];
  large: { path: string; bytes: number }[];
}

interface Hit {
  /** The blob or commit that holds it. */
  object: string;
  name: string;
  line: number;
  /** The value, line by line. */
  parts: string[];
}

/** A run asks about one range several times, and commits never change. */
const remembered = new QuickLRU<string, Scan>({ maxSize: 16 });

/** Reads every file and message that the range's commits bring. What its base holds already is no secret. */
export async function scanRange(repository: string, range: Range, known: Secret[]): Promise<Scan> {
  if (range.base === range.commit) return { leaks: [], commits: [], paths: [], large: [] };

  const key = digest(JSON.stringify([range.base, range.commit, known]), 32);
  const scan = remembered.get(key) ?? (await scanAnew(repository, range, known));
  remembered.set(key, scan);
  return scan;
}

async function scanAnew(repository: string, range: Range, known: Secret[]): Promise<Scan> {
  const commits = await commitsIn(repository, range);
  const files = commits.flatMap((commit) => commit.files);
  const blobs = new Set(files.map(({ blob }) => blob));
  const sizes = new Map<string, number>();
  const hits = new Map<string, Hit[]>();

  let pending: Hit[] = [];
  const sift = async (): Promise<void> => {
    for (const hit of await lackingFrom(repository, range.base, pending)) {
      const earlier = hits.get(hit.object) ?? [];
      if (earlier.length < MOST_LINES_OF_A_FILE) hits.set(hit.object, [...earlier, hit]);
    }
    pending = [];
  };

  let reader: ObjectReader | undefined;
  for await (const { id, size, bytes, isLast } of readObjects(repository, [
    ...blobs,
    ...commits.map(({ id }) => id),
  ])) {
    sizes.set(id, size);
    if (hits.get(id)?.length === MOST_LINES_OF_A_FILE) continue;

    if (reader?.object !== id) reader = new ObjectReader(id, known, !blobs.has(id));
    pending = pending.concat(reader.read(bytes, isLast));
    if (pending.length >= SIFTED_AT_ONCE) await sift();
  }
  await sift();

  const added = new Set(files.flatMap(({ path, isNew }) => (isNew ? path : [])));
  const large = new Map<string, number>();
  for (const { path, blob } of files) {
    const bytes = sizes.get(blob) ?? 0;
    if (added.has(path) && bytes >= LARGE_FILE_BYTES) large.set(path, bytes);
  }

  const last = hits.size > 0 ? await changedBlobs(repository, range) : new Map<string, string>();
  return { ...located(hits, commits, last), large: [...large].map(([path, bytes]) => ({ path, bytes })) };
}

function located(
  hits: Map<string, Hit[]>,
  commits: RangeCommit[],
  last: Map<string, string>,
): Omit<Scan, "large"> {
  const leaksIn = (object: string, place: Pick<Leak, "path" | "commit">): Leak[] =>
    hits.get(object)?.map(({ name, line }) => ({ name, line, ...place })) ?? [];

  const current = [...last].flatMap(([path, blob]) => leaksIn(blob, { path }));
  const paths = new Set(current.flatMap(({ path }) => path ?? []));
  const earlier = commits.flatMap(({ id: commit, files }) => [
    ...files.flatMap(({ path, blob }) => (paths.has(path) ? [] : leaksIn(blob, { path, commit }))),
    ...leaksIn(commit, { commit }),
  ]);
  const bringers = commits.filter(
    ({ id, files }) => hits.has(id) || files.some(({ blob }) => hits.has(blob)),
  );
  return {
    leaks: [...current, ...earlier].slice(0, MOST_LEAKS),
    commits: bringers.map(({ id }) => id),
    paths: [...paths],
  };
}

async function lackingFrom(repository: string, base: string, hits: Hit[]): Promise<Hit[]> {
  if (hits.length === 0) return [];

  const held = await textsHeldBy(repository, base, [...new Set(hits.flatMap(({ parts }) => parts))]);
  // Git reports only the longer of two texts that overlap.
  const isHeld = (part: string): boolean => held.has(part) || [...held].some((text) => text.includes(part));
  return hits.filter(({ parts }) => !parts.every(isHeld));
}

/** Finds the secrets of one blob, or of one commit's message, through a window that moves over it. */
class ObjectReader {
  private decoder: StringDecoder | undefined;
  private text = "";
  /** Where the part of `text` begins that no window has covered, and the number of that line. */
  private start = 0;
  private line = 1;

  constructor(
    readonly object: string,
    private readonly known: Secret[],
    private isInHeaders: boolean,
  ) {}

  read(bytes: Buffer, isLast: boolean): Hit[] {
    this.decoder ??= new StringDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8");
    this.text += this.decoder.write(bytes);
    if (!isLast && this.text.length < WINDOW) return [];

    if (this.isInHeaders) this.start = this.text.indexOf("\n\n") + 2;
    this.isInHeaders = false;

    const end = this.text.length - (isLast ? 0 : OVERLAP);
    const hits: Hit[] = [];
    for (const finding of findSecrets(this.text, this.known)) {
      if (finding.start < this.start || finding.start >= end) continue;
      this.advanceTo(finding.start);
      // Through a buffer, since a slice would keep the whole window alive.
      const value = Buffer.from(this.text.slice(finding.start, finding.end)).toString();
      hits.push({
        object: this.object,
        name: finding.label,
        line: this.line,
        parts: value.match(/[^\r\n\0]+/g) ?? [],
      });
    }

    this.advanceTo(end);
    this.text = this.text.slice(end - LEAD);
    this.start = LEAD;
    return hits;
  }

  private advanceTo(position: number): void {
    const passed = this.text.slice(this.start, position);
    for (let at = passed.indexOf("\n"); at !== -1; at = passed.indexOf("\n", at + 1)) this.line++;
    this.start = position;
  }
}
