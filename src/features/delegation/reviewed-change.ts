import { relative } from "node:path";
import { Refusal, UsageError } from "../../base/refusal.ts";
import { short } from "../../base/wording.ts";
import { recordFoldersIn } from "../../desk/locate.ts";
import { findAssignee, type Task, taskName } from "../../desk/tasks/task.ts";
import type { OpenProject } from "../../engine/projects/projects.ts";
import type { Delivery } from "../../engine/records/result.ts";
import { changedFiles } from "../../git/changes.ts";
import { branchTip, mergeBase, resolveCommit } from "../../git/repository.ts";
import { snapshotCheckout } from "../../git/trees.ts";
import type { Store } from "../../store/store.ts";
import { targetOf } from "../tasks/task-branch.ts";

const RANGE = /^(?=\S*$)(.*?)\.{2,3}(.*)$/;
const USUAL_TRUNKS = ["main", "master", "origin/HEAD"];

/** What a review is pointed at. With none of the first four, it is the checkout as it is. */
export interface Pointer {
  task?: Task;
  branch?: string;
  range?: string;
  pull?: FetchedPull;
  base?: string;
}

interface FetchedPull {
  number: number;
  url: string;
  title: string;
  body: string;
  from: string;
  head: string;
  /** It comes from a fork that nobody vouched for. */
  quarantined: boolean;
  post: boolean;
}

export interface ReviewedChange {
  base: string;
  head: string;
  files: Delivery["files"];
  description: string;
}

/** A request that is only the name of a branch or a range means that, and is no text for the reviewer. */
export async function targetNamedBy({ repository }: OpenProject, text: string): Promise<Pointer | undefined> {
  const word = text.trim();
  if (/^\S+$/.test(word) && RANGE.test(word) && !word.endsWith("...")) return { range: word };
  return /^\S+$/.test(word) && (await resolveCommit(repository.checkout, word))
    ? { branch: word }
    : undefined;
}

export async function resolveChange(
  desk: Store,
  open: OpenProject,
  pointer: Pointer,
): Promise<ReviewedChange> {
  const { checkout } = open.repository;
  const { from, head, description } = await endsOf(desk, open, pointer);

  const base = await mergeBase(checkout, await requireCommit(checkout, from), head);
  if (base === undefined) {
    throw new Refusal("unrelated", `${short(head)} shares no history with ${from}.`, {
      hint: "Name the branch that it grew from with --base.",
    });
  }

  const files = await changedFiles(checkout, base, head);
  if (files.length > 0) return { base, head, files, description };
  throw new Refusal("no-change", `There is nothing to review in ${description}.`, {
    hint: "Use --base to say what to compare with, or name the change with --branch, --range or --task.",
  });
}

async function endsOf(
  desk: Store,
  open: OpenProject,
  { task, branch, range, pull, base }: Pointer,
): Promise<{ from: string; head: string; description: string }> {
  const { checkout } = open.repository;
  if (pull) return { from: pull.from, head: pull.head, description: `pull request #${pull.number}` };
  if (task) {
    const seat = findAssignee(desk, task);
    const head = seat && (await branchTip(checkout, seat.branch));
    if (head) return { from: targetOf(open, task, base), head, description: `task ${taskName(task)}` };
    throw new Refusal("no-branch", `Task ${taskName(task)} has no branch to review.`, {
      hint: `deskmoot run --task ${taskName(task)}`,
    });
  }

  if (range !== undefined) {
    const [, from, to] = RANGE.exec(range) ?? [];
    if (from === undefined)
      throw new UsageError(`${range} is not a range of commits. Write it as main..topic.`);
    return { from: from || "HEAD", head: await requireCommit(checkout, to || "HEAD"), description: range };
  }

  if (branch !== undefined) {
    const head = await requireCommit(checkout, branch);
    const from = base ?? (await baseFor(open, head));
    return { from, head, description: `${branch} against ${from}` };
  }

  const records = recordFoldersIn(desk).map((folder) => relative(checkout, folder));
  const inside = records.filter((path) => !path.startsWith("../"));
  const head = await snapshotCheckout(checkout, await requireCommit(checkout, "HEAD"), inside);

  // With nothing uncommitted, the change at hand is what the current branch adds.
  const isClean = base === undefined && (await changedFiles(checkout, "HEAD", head)).length === 0;
  const from = base ?? (isClean ? await baseFor(open, open.repository.head) : "HEAD");
  const description = from === "HEAD" ? "the uncommitted changes" : `the checkout against ${from}`;
  return { from, head, description };
}

/** The branch that is checked out, unless that is the one under review. */
async function baseFor({ repository }: OpenProject, head: string | undefined): Promise<string> {
  if (repository.head !== head) return repository.branch ?? "HEAD";
  for (const trunk of USUAL_TRUNKS) if (await resolveCommit(repository.checkout, trunk)) return trunk;
  return "HEAD";
}

async function requireCommit(checkout: string, revision: string): Promise<string> {
  const commit = await resolveCommit(checkout, revision);
  if (commit) return commit;
  throw new Refusal("no-commit", `${checkout} has no branch or commit ${revision}.`, {
    hint: "git branch --all",
  });
}
