import { existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Refusal } from "../../../base/refusal.ts";
import { readRecordText } from "../../../store/read.ts";
import { createWhole, explainingWriteErrors, syncFolder } from "../../../store/write.ts";

export function archiveFolder(seat: string, requestSha256: string): string {
  return `.atdd-flow/handover-replacement-archive/${encodeURIComponent(seat)}/${requestSha256}`;
}

/** The folder appears whole or not at all, and is never changed. The caller holds the seat's lock. */
export function publishArchive(folder: string, files: Record<string, string>): void {
  if (existsSync(folder)) requireIdentical(folder, files);
  else stageAndRename(folder, files);
}

function stageAndRename(folder: string, files: Record<string, string>): void {
  const staging = join(dirname(folder), `.${basename(folder)}.tmp`);
  explainingWriteErrors(folder, () => {
    // An attempt that was killed may have left one.
    rmSync(staging, { recursive: true, force: true });
    try {
      for (const [name, text] of Object.entries(files)) createWhole(join(staging, name), text);
      renameSync(staging, folder);
      syncFolder(dirname(folder));
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  });
}

function requireIdentical(folder: string, files: Record<string, string>): void {
  const entries = Object.entries(files);
  const isIdentical =
    statSync(folder).isDirectory() &&
    readdirSync(folder).length === entries.length &&
    entries.every(([name, text]) => readRecordText(join(folder, name)) === text);
  if (isIdentical) return;

  throw new Refusal("archive-differs", `${folder} exists, but is not the archive of this request.`, {
    hint: "Find out who changed it, move it aside, and repeat the command.",
  });
}
