import { appendFileSync, chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { queueArrivals } from "../../desk/mail/arrivals.ts";
import type { Mail } from "../../desk/mail/message.ts";
import { isMailId, type MessagePlace } from "../../desk/mail/paths.ts";
import { deliverMessage } from "../../desk/mail/post.ts";
import { storeThread } from "../../desk/mail/thread.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import { tryGit } from "../../git/git.ts";
import { isAncestor, resolveCommit } from "../../git/repository.ts";
import {
  EXECUTABLE_MODE,
  type ReadBlob,
  stageChanges,
  type TreeChange,
  treeChangesBetween,
  unpackBlobs,
} from "../../git/trees.ts";
import { readIfThere, removeEmptyFolders, tryStat } from "../../store/files.ts";
import type { Store } from "../../store/store.ts";
import { explainingWriteErrors, newMode, syncFolder, writeWhole } from "../../store/write.ts";
import type { MergePlan } from "./combine.ts";
import { commitPaths, isLinked, isSyncedChange, type LockedDesk, moveHead } from "./commit.ts";
import { type Conflict, createConflict, cycleConflicts } from "./conflict.ts";
import { isSameVersion, mergeVersions } from "./merge.ts";

const TASK_FILE = /^work\/[^/]+\/tasks\//;

// A merge reaches the Desk file by file. Its plan stays on file until all is done, so that after a kill the
// next sync finishes it, and does not take the half that was written for this machine's own changes.

export interface Arrived {
  files: string[];
  conflicts: string[];
  skipped: string[];
}

const planFile = (desk: Store): string => desk.local("sync", "plan.json");

/** The paths that have been written, each ended by a NUL. */
const writtenFile = (desk: Store): string => desk.local("sync", "written");

export function beginArrival(desk: Store, plan: MergePlan): void {
  // The first look takes all mail for history, so it must not be the one that sees the new mail.
  queueArrivals(desk);
  rmSync(writtenFile(desk), { force: true });
  writeWhole(planFile(desk), JSON.stringify(plan));
}

/** Carries out the plan on file, if there is one. */
export async function finishArrival(
  locked: LockedDesk,
  onMail?: (places: MessagePlace[]) => Promise<void>,
): Promise<Arrived | undefined> {
  const { desk } = locked;
  if (!existsSync(planFile(desk))) return undefined;

  const plan: MergePlan = JSON.parse(readFileSync(planFile(desk), "utf8"));
  const arrived = (await stillApplies(desk, plan)) ? await carryOut(locked, plan, onMail) : undefined;
  rmSync(planFile(desk));
  return arrived;
}

/** Not if a person has since moved the branch elsewhere, or Git has cleared the merge away. */
async function stillApplies(desk: Store, { from, to }: MergePlan): Promise<boolean> {
  const commits = await Promise.all([from, to, "HEAD"].map((commit) => resolveCommit(desk.root, commit)));
  return commits.every(Boolean) && isAncestor(desk.root, from, "HEAD");
}

async function carryOut(
  locked: LockedDesk,
  plan: MergePlan,
  onMail?: (places: MessagePlace[]) => Promise<void>,
): Promise<Arrived> {
  const { desk } = locked;
  const changes = await treeChangesBetween(desk.root, plan.from, plan.to);
  const writable = new Set(
    changes.filter((change) => isSyncedChange(change) && !isLinked(desk, change.path)),
  );
  const files = [...writable].map(({ path }) => path);

  const tip = await resolveCommit(desk.root, "HEAD");
  if (!(await isAncestor(desk.root, plan.to, "HEAD"))) {
    await writeChanges(locked, plan, [...writable]);
    if (tip === plan.from) await advance(locked, plan, changes);
    // A run has committed the Desk since a kill, so the branch needs a merge of its own.
    else
      await commitPaths(locked, {
        paths: files,
        tip,
        merging: plan.to,
        message: "Finish an interrupted sync",
      });
  }

  queueArrivals(desk, { force: true });
  const notices = plan.conflicts
    .flatMap((conflict) => recordConflict(desk, conflict) ?? [])
    .map(({ thread, message }) => ({ thread: thread.id, message: message.id }));
  await onMail?.([...[...writable].flatMap(newMessage), ...notices]);

  const unwritten = changes.filter((change) => change.after && !writable.has(change)).map(({ path }) => path);
  return {
    files,
    conflicts: plan.conflicts.map(({ file }) => file),
    skipped: [...plan.skipped, ...unwritten],
  };
}

async function writeChanges(
  { desk, scratch }: LockedDesk,
  plan: MergePlan,
  changes: TreeChange[],
): Promise<void> {
  const written = new Set(readIfThere(writtenFile(desk))?.split("\0"));
  const left = changes.filter(({ path }) => !written.has(path));
  const read = await unpackBlobs(
    desk.root,
    left.flatMap(({ before, after }) => [before, after]),
    scratch,
  );

  // A losing version is stored before its file is replaced.
  for (const conflict of plan.conflicts) createConflict(desk, conflict);
  const onConflict = (conflict: Conflict): void => {
    plan.conflicts.push(conflict);
    writeWhole(planFile(desk), JSON.stringify(plan));
    createConflict(desk, conflict);
  };

  for (const change of inWritingOrder(left)) {
    applyChange(desk, change, { read, onConflict });
    appendFileSync(writtenFile(desk), `${change.path}\0`);
  }
  if (changes.some(({ path }) => TASK_FILE.test(path))) cycleConflicts(desk).forEach(onConflict);
}

async function advance(locked: LockedDesk, { from, to }: MergePlan, changes: TreeChange[]): Promise<void> {
  const { desk, lock } = locked;
  await stageChanges(desk.root, changes, { lock });
  await moveHead(locked, { from, to, reason: "sync" });
  // Or every later look for changes would read these files again.
  await tryGit(desk.root, ["update-index", "-q", "--refresh"], { lock });
}

function newMessage({ path, before }: TreeChange): MessagePlace[] {
  const [, thread = "", message = ""] = /^threads\/([^/]+)\/([^/]+)\.yaml$/.exec(path) ?? [];
  return !before && isMailId("T", thread) && isMailId("M", message) ? [{ thread, message }] : [];
}

/** Removals, which make room; then what others refer to, a project before its tasks; and mail last. */
function inWritingOrder(changes: TreeChange[]): TreeChange[] {
  const rank = ({ path, after }: TreeChange): number => {
    const depth = path.split("/").length;
    if (!after) return -depth;
    return /^threads\/[^/]+\/M-/.test(path) ? Number.MAX_SAFE_INTEGER : depth;
  };
  return changes.toSorted((a, b) => rank(a) - rank(b));
}

/** Writes one change under its record's lock, merged with whatever a command wrote since the commit. */
function applyChange(
  desk: Store,
  { path: file, before, after }: TreeChange,
  { read, onConflict }: { read: ReadBlob; onConflict(conflict: Conflict): void },
): void {
  const path = desk.path(file);
  const [base, arriving] = [before, after].map(read);

  desk.locked(file, () => {
    const present = tryStat(path)?.isFile() ? readFileSync(path) : undefined;
    const { bytes, conflict } = mergeVersions(file, base, present, arriving);
    if (conflict) onConflict(conflict);

    if (!isSameVersion(bytes, present)) {
      if (bytes) writeWhole(path, bytes);
      else remove(desk, file);
    }
    const wasExecutable = before?.mode === EXECUTABLE_MODE;
    const isExecutable = after?.mode === EXECUTABLE_MODE;
    if (bytes && after && isExecutable !== wasExecutable)
      chmodSync(path, (isExecutable ? 0o755 : 0o644) & newMode(path, "folder"));
  });
}

/** An emptied folder goes too, as it would still pass for a project, seat or thread. */
function remove(desk: Store, file: string): void {
  explainingWriteErrors(desk.path(file), () => rmSync(desk.path(file)));

  const folder = removeEmptyFolders(desk.root, file);
  if (existsSync(folder)) syncFolder(folder);
}

/** Stores the conflict with its losing version, and tells its seats. It can be repeated, on any machine. */
function recordConflict(desk: Store, conflict: Conflict): Mail | undefined {
  createConflict(desk, conflict);
  return tellSeats(desk, conflict);
}

function tellSeats(desk: Store, { id, file, reason, seats }: Conflict): Mail | undefined {
  const recipients = seats.filter((address) => address !== OPERATOR);
  if (recipients.length === 0) return undefined;

  const name = `conflict_${id.slice("C-".length)}`;
  const thread = storeThread(desk, {
    schema: "atdd-workflow/thread/v1",
    id: `T-${name}`,
    participants: [OPERATOR, ...recipients],
    subject: `Sync conflict ${id}`,
    state: "open",
  });
  const body = [
    `deskmoot sync met a conflict in ${file}. ${reason}`,
    "Read the record again before you go on with it.",
    `The version that lost is kept: deskmoot conflict show ${id}`,
  ].join("\n");
  const content = { from: OPERATOR, to: recipients, kind: "message", body } as const;
  return {
    thread,
    message: deliverMessage(desk, { id: `M-${name}`, thread: thread.id, label: name, recipients, content }),
  };
}
