import { cpSync, mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { unlessSystemError } from "../../../base/refusal.ts";
import type { LeftOut } from "../../../engine/records/result.ts";
import { filesUnder } from "../../../engine/workspaces/build-output.ts";
import { namesIn } from "../../../store/files.ts";
import type { Store } from "../../../store/store.ts";
import { packLeftOut, type Receipt } from "../payload.ts";

/** A worker, and the Desk that outlasts its deliveries. */
export interface Keeper {
  name: string;
  desk: Store;
  warn(text: string): void;
}

/**
 * The copies of left-out files would go with a delivery's Desk. Those of a writer travel in the receipt, and any
 * folder that does not wholly fit there moves to the worker's own Desk. The notices then name that place.
 */
export function rescueLeftOut(
  delivery: Store,
  keeper: Keeper,
  { left_out, notices }: { left_out?: LeftOut; notices: string[] },
): Pick<Receipt, "left_out" | "notices"> {
  const packed = left_out && packLeftOut(left_out);
  const carried = packed?.filter(({ content }) => content !== undefined).length;
  // The runner makes its own copies of a writer's files, and tells of those.
  const isOfWriter = (line: string): boolean => left_out !== undefined && line.includes(left_out.copy);
  const withoutWriters = (notice: string): string =>
    notice
      .split("\n")
      .filter((line) => !isOfWriter(line))
      .join("\n");
  let told = notices.map(withoutWriters).filter(Boolean);

  for (const name of namesIn(delivery.local("left-out"))) {
    const [from, to] = [delivery.local("left-out", name), keeper.desk.local("left-out", name)];
    const isWriters = from === left_out?.copy;
    if (isWriters && filesUnder(from, namesIn(from), () => false).length === carried) continue;

    move(from, to);
    const place = `${to} on ${keeper.name}`;
    told = told.map((notice) => notice.replaceAll(from, () => place));
    if (isWriters)
      told.push(`Not every left-out file came back from the worker. Its copies are in ${place}.`);
  }
  return { left_out: packed, notices: told };
}

function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  // Renaming fails where the Desk is on another filesystem.
  const isRenamed = unlessSystemError(() => {
    renameSync(from, to);
    return true;
  });
  if (!isRenamed) cpSync(from, to, { recursive: true, verbatimSymlinks: true });
}
