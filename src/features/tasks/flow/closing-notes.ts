import { labelled, type View } from "../../../base/view.ts";
import { cut, firstFew } from "../../../base/wording.ts";
import { isWriting } from "../../../engine/records/agent-job.ts";
import { type AgentJobResult, type Job, jobsOf } from "../../../engine/records/job-schema.ts";
import type { LeftOut } from "../../../engine/records/result.ts";

const KEPT_HEAD = 1000;
const KEPT_TAIL = 2000;
const NAMED_FILES = 20;
const RESULT_OBJECT = /^(?:```(?:json)?\s*)?\{\s*"/m;

/** What there is to know of the writers' work that the diff does not show. */
export interface ClosingNotes {
  /** The closing words of each turn, the first turn's first. A later turn need not repeat a warning. */
  notes?: string;
  /** The tools that a writer was not allowed to use. */
  denials?: string[];
  /** By worktree, the files that Git ignores and no commit holds. */
  left_out?: LeftOut[];
}

/** `earlier` is what the runs before these jobs had to tell. */
export function closingNotesOf(
  jobs: Job[],
  earlier: Pick<ClosingNotes, "notes" | "denials"> = {},
): ClosingNotes {
  const turns = jobsOf("implement", jobs).flatMap(({ result }) => result ?? []);
  const words = turns.filter(({ decision }) => decision !== "blocked").map(closingWords);
  const denials = [...new Set([earlier, ...turns].flatMap((turn) => turn.denials ?? []))];
  const leftOut = leftOutBy(jobs);

  return {
    notes: [...new Set([earlier.notes, ...words])].filter(Boolean).join("\n\n") || undefined,
    denials: denials.length > 0 ? denials : undefined,
    left_out: leftOut.length > 0 ? leftOut : undefined,
  };
}

/** What the last agent in each worktree left out, less what has been committed since. */
export function leftOutBy(jobs: Job[]): LeftOut[] {
  const latest = new Map<string, LeftOut | undefined>();
  for (const { action, place, result } of jobs) {
    if (place?.kind !== "branch" || !result?.delivery) continue;
    const { left_out } = result.delivery;
    if (left_out || isWriting(action)) latest.set(place.worktree, left_out);
  }

  const files = jobs.findLast(({ result }) => result?.delivery)?.result?.delivery?.files ?? [];
  const committed = new Set(files.map(({ path }) => path));
  return [...latest.values()].flatMap((each) => {
    const paths = each?.paths.filter((path) => !committed.has(path)) ?? [];
    return each && paths.length > 0 ? { paths, copy: each.copy } : [];
  });
}

export function describeLeftOut({ paths, copy }: LeftOut): string {
  return `No commit holds ${firstFew(paths, NAMED_FILES)}, which Git ignores. Copies are in ${copy}`;
}

export function describeLargeFile({ path, bytes }: { path: string; bytes: number }): string {
  return `${path} (${Math.round(bytes / 1024 ** 2)} MB)`;
}

function closingWords({ answer = "", summary, decision }: AgentJobResult): string {
  const prose = decision === undefined ? answer : (answer.split(RESULT_OBJECT, 1)[0] ?? "");
  const whole = (summary && !prose.includes(summary) ? `${prose.trim()}\n${summary}` : prose).trim();
  if (whole.length <= KEPT_HEAD + KEPT_TAIL) return whole;
  return `${cut(whole, KEPT_HEAD)}\n${whole.slice(-KEPT_TAIL).replace(/^\p{Surrogate}/u, "")}`;
}

const WIDTH = 4000;

/** What a run's writers said, were refused and left out, as rows of a label and a line. */
export function closingRows(
  { notes = "", denials = [], left_out = [] }: ClosingNotes,
  view: View,
): string[][] {
  const groups = {
    notes: notes.split("\n").filter((line) => line.trim() !== ""),
    refused: denials,
    "left out": left_out.map(describeLeftOut),
  };
  return Object.entries(groups).flatMap(([label, lines]) =>
    labelled(
      label,
      lines.map((line) => view.oneLine(line, WIDTH)),
    ),
  );
}
