import { createReadStream, createWriteStream, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { collectGarbageAfter } from "../base/garbage.ts";
import { Refusal, systemCode, unlessSystemError } from "../base/refusal.ts";
import { namesIn, tryRead, tryStat } from "../store/files.ts";
import { withLock } from "../store/lock.ts";
import { syncFolder, writeWhole } from "../store/write.ts";
import { type GitLaunch, runToEnd } from "./process.ts";

// What keeps Git itself from holding a large file in memory.

/** Git passes a file over this size through in pieces, and calls it binary without a look. */
export const LARGE_BLOB_BYTES = 16 * 1024 * 1024;

/** Git's own default, for a call that has to see the lines of a large file. */
export const READING_LARGE_BLOBS = "core.bigFileThreshold=512m";

const PACK_WINDOWS = ["core.packedGitWindowSize=4m", "core.packedGitLimit=64m"];

export const LARGE_OBJECT_SETTINGS = [...PACK_WINDOWS, `core.bigFileThreshold=${LARGE_BLOB_BYTES}`];

/** These may hash a large file to see whether it changed. Git then compresses it too, and throws that away. */
const HASHING = "checkout commit diff-index ls-files merge read-tree reset restore status".split(" ");

/** A hook inherits a call's settings, and must see each file as it does when the user commits or pushes. */
export function largeObjectSettings(command: string, runsHooks: boolean): string[] {
  if (runsHooks) return PACK_WINDOWS;
  return HASHING.includes(command) ? [...LARGE_OBJECT_SETTINGS, "pack.compression=0"] : LARGE_OBJECT_SETTINGS;
}

export function writesFiles(command: string, args: string[]): boolean {
  if (command === "read-tree") return args.includes("-u");
  if (command === "reset") return args.includes("--keep") || args.includes("--hard");
  return ["checkout", "checkout-index", "merge", "restore"].includes(command);
}

const LARGEST_LOOSE_BYTES = 64 * 1024 * 1024;
const WORTH_NOTING = 200;
/** Some file systems keep a folder's time only to so many milliseconds. */
const CLOCK_SLACK_MS = 2000;

type Launch = Pick<GitLaunch, "env" | "timeoutMs">;

/**
 * Git maps a loose object into memory whole, but reads a pack through windows. So each very large loose object
 * moves to a pack, as `git gc` would move it. One that cannot, as on a full disk, stays where Git can read it.
 */
export async function packLargeObjects(gitDir: string, launch: Launch): Promise<void> {
  const objects = join(gitDir, "objects");
  const note = join(gitDir, "deskmoot", "loose-objects-seen");
  const [seenAt, now] = [Number(tryRead(note)) || 0, Date.now()];

  const files = looseObjects(objects, seenAt - CLOCK_SLACK_MS);
  const large = files.filter((file) => (tryStat(join(objects, file))?.size ?? 0) > LARGEST_LOOSE_BYTES);
  try {
    for (const file of large)
      await withLock(join(gitDir, "deskmoot", "packing.lock"), () => packObject(gitDir, file, launch));
    if (files.length > WORTH_NOTING) writeWhole(note, String(now));
  } catch (error) {
    if (!(error instanceof Refusal) && systemCode(error) === undefined) throw error;
  }
}

/** Those in the folders that have changed since then. */
function looseObjects(objects: string, since: number): string[] {
  const list = (folder: string): string[] => unlessSystemError(() => namesIn(folder)) ?? [];
  return list(objects)
    .filter((name) => /^[0-9a-f]{2}$/.test(name) && (tryStat(join(objects, name))?.mtimeMs ?? 0) >= since)
    .flatMap((folder) =>
      list(join(objects, folder)).flatMap((name) => (/^[0-9a-f]+$/.test(name) ? `${folder}/${name}` : [])),
    );
}

async function packObject(gitDir: string, file: string, { env, timeoutMs }: Launch): Promise<void> {
  const objects = join(gitDir, "objects");
  const loose = join(objects, file);
  const storedBytes = tryStat(loose)?.size;
  if (storedBytes === undefined) return;

  // Git would not write an object that it has, so it gets a store without it. `git gc` clears such a name.
  const draft = join(objects, "tmp_objdir-deskmoot");
  const content = join(draft, "content");
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(join(draft, "pack"), { recursive: true });
  try {
    const { createInflate } = process.getBuiltinModule("node:zlib");
    await pipeline(
      createReadStream(loose),
      createInflate({ chunkSize: 256 * 1024 }),
      withoutHeader,
      createWriteStream(content),
    );

    const level = storedBytes > 0.9 * statSync(content).size ? 0 : 1;
    const settings = [...LARGE_OBJECT_SETTINGS, `pack.compression=${level}`].flatMap((each) => ["-c", each]);
    const { status, stdout } = await runToEnd({
      cwd: gitDir,
      name: "hash-object",
      argv: ["--git-dir=.", ...settings, "hash-object", "-w", "--no-filters", content],
      env: { ...env, GIT_OBJECT_DIRECTORY: draft },
      timeoutMs,
    });
    // Git knows a pack by its index, which therefore moves last.
    const made = namesIn(join(draft, "pack")).sort((a, b) => Number(isIndex(a)) - Number(isIndex(b)));
    if (status !== 0 || stdout.trim() !== file.replace("/", "") || !made.some(isIndex)) return;

    mkdirSync(join(objects, "pack"), { recursive: true });
    for (const name of made) renameSync(join(draft, "pack", name), join(objects, "pack", name));
    syncFolder(join(objects, "pack"));
    rmSync(loose, { force: true });
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function isIndex(name: string): boolean {
  return name.endsWith(".idx");
}

/** A loose object begins with its type, its size and a NUL. */
async function* withoutHeader(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let isInHeader = true;
  for await (const chunk of chunks) {
    if (!isInHeader) yield chunk;
    else if (chunk.includes(0)) yield chunk.subarray(chunk.indexOf(0) + 1);
    isInHeader &&= !chunk.includes(0);
    collectGarbageAfter(chunk.length);
  }
}
