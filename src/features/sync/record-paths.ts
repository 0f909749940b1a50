import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { Refusal } from "../../base/refusal.ts";
import { threadsHolding } from "../../desk/mail/indexes.ts";
import { isMailId, messageFile } from "../../desk/mail/paths.ts";
import { aliasResolver } from "../../desk/seats/address.ts";
import { seatFolder } from "../../desk/seats/seat.ts";
import { taskStem } from "../../desk/tasks/task.ts";
import { wasEverCommitted } from "../../git/log.ts";
import type { Store } from "../../store/store.ts";

/** The files and folders that hold the record of this name, or held it before it was deleted. */
export async function pathsOfRecord(
  desk: Store,
  name: string,
  { hasHistory }: { hasHistory: boolean },
): Promise<string[]> {
  const path = relative(desk.root, resolve(desk.root, name));
  const isInside = name !== "" && path.split("/")[0] !== "..";
  const readings = isInside ? [...recordReadings(desk, name), [path || "."]] : [];

  const present = readings.find((paths) => paths.some((each) => existsSync(desk.path(each))));
  if (present) return present;
  for (const paths of hasHistory ? readings : []) if (await wasEverCommitted(desk.root, paths)) return paths;

  throw new Refusal("not-found", `The Desk has no record ${JSON.stringify(name)}, and never committed one.`, {
    hint: "Give <project>/<task>, a seat's address, the id of a thread, message, run or job, or a path in the Desk.",
  });
}

function recordReadings(desk: Store, name: string): string[][] {
  const [first = "", task, ...deeper] = name.split("/");
  if (deeper.length > 0 || [first, task].some((part) => part === "" || part?.startsWith("."))) return [];

  if (task !== undefined) {
    const stem = taskStem(first, task);
    return [[`${stem}.yaml`, `${stem}.reviews.yaml`]];
  }
  if (name.includes("@")) return [[seatFolder(aliasResolver(desk)(name))]];
  if (isMailId("T", name)) return [[`threads/${name}`]];
  if (isMailId("M", name)) {
    return threadsHolding(desk, name).map((thread) => [messageFile({ thread, message: name })]);
  }
  // A job's id is its run's, a dot and its own name.
  return [[`jobs/${name.replace(".", "/")}.yaml`, `jobs/${name}`]];
}
