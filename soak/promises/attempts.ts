import { ANY, type Entry } from "../ledger.ts";
import type { Evidence } from "./evidence.ts";

const ofAgents = (ledger: Entry[]): Entry[] => ledger.filter(({ attempt }) => attempt !== ANY);

export function repeatedJobs({ ledger, seenDone, records }: Evidence): string[] {
  const rewritten = Object.keys(seenDone).filter((file) => records[file] !== seenDone[file]);
  return [
    ...ledger.filter(({ event }) => event === "repeated").map(({ job }) => `${job} was started when done`),
    ...rewritten.map((file) => `${file} changed after it was done`),
  ];
}

export function overlappingAttempts({ ledger }: Evidence): string[] {
  const latest = new Map<string, number>();
  return ofAgents(ledger).flatMap(({ event, job, attempt }) => {
    const before = latest.get(job) ?? 0;
    const isInTurn = event === "began" ? Number(attempt) > before : Number(attempt) === before;
    latest.set(job, Math.max(before, Number(attempt)));
    return isInTurn ? [] : `attempt ${attempt} of ${job} ${event} after attempt ${before} began`;
  });
}

/** An answer may be asked for again only if a fault hit that very attempt, its worktree or the disk. */
export function wastedAnswers({ ledger }: Evidence): string[] {
  return ledger.flatMap(({ event, job, attempt, folder }, index) => {
    if (event !== "answered") return [];

    const beginnings = ledger.flatMap((entry, at) =>
      entry.event === "began" && entry.job === job ? at : [],
    );
    const next = beginnings.find((at) => at > index);
    if (next === undefined) return [];

    const [own, previous = 0] = beginnings.filter((at) => at < index).reverse();
    // A wrapper lives, and can be hit, before its agent has begun.
    const isHarmed = ledger
      .slice(previous, next)
      .some((entry) => entry.event === "harmed" && entry.job === job);
    const isDeleted = ledger
      .slice(previous, next)
      .some((entry) => entry.event === "deleted" && entry.folder === folder);
    const countBefore = (end: number | undefined, kind: Entry["event"]): number =>
      ledger.slice(0, end).filter((entry) => entry.event === kind).length;
    const wasBlocked = countBefore(next, "blocked") > countBefore(own, "freed");
    const isExcused = isHarmed || isDeleted || wasBlocked;
    return isExcused ? [] : `${job} answered in attempt ${attempt}, and was asked again`;
  });
}

/** A recipe's leg that fails is cleared away, and its edits are then only in a commit that a notice names. */
function wasGivenUp(job: string, records: Evidence["records"]): boolean {
  return Object.values(records).some(
    (text) =>
      /^action: release$/m.test(text) && text.includes(`\nparent: ${job}\n`) && /in\s+commit/.test(text),
  );
}

/** Only the chosen candidate's work lands, and `gc` then removes that of the others. */
function wasOutdone(job: string, records: Evidence["records"]): boolean {
  const [, run, number] = /^(.+)\.c(\d)-/.exec(job) ?? [];
  const chosen = /^chosen: (\d)$/m.exec(records[`jobs/${run}/adopt.yaml`] ?? "")?.[1];
  return chosen !== undefined && chosen !== number;
}

export function lostEdits({ ledger, delivered, records }: Evidence): string[] {
  const deleted = new Set(ledger.filter(({ event }) => event === "deleted").map(({ folder }) => folder));
  return ledger
    .filter(
      ({ event, job, folder }) => event === "wrote" && !deleted.has(folder) && !wasGivenUp(job, records),
    )
    .filter(({ job }) => !wasOutdone(job, records))
    .map(({ job, attempt }) => `${job} attempt ${attempt}`)
    .filter((edit) => !delivered.includes(edit))
    .map((edit) => `what ${edit} wrote was never delivered`);
}
