import type { Evidence } from "../../../desk/tasks/evidence.ts";
import type { ReviewAttempt } from "../../../desk/tasks/reviews.ts";
import type { Delivery } from "../../../engine/records/result.ts";
import type { Brief } from "../../tasks/flow/brief.ts";
import type { ClosingNotes } from "../../tasks/flow/closing-notes.ts";
import { isPlanFile, MOST_PLANS, type ReviewSetting } from "../../tasks/flow/review-setting.ts";

const MOST_CHANGED_FILES = 200;

type ChangedFile = Pick<Delivery["files"][number], "path"> & Partial<Delivery["files"][number]>;

/** All that one review is about, whichever command asked for it. */
export interface ReviewSubject {
  brief: Brief;
  /** What people have said about the task beyond its brief. */
  guidance?: string[];
  setting: ReviewSetting;
  /** The reviewer's seat. */
  address: string;
  delivery: {
    base: string;
    commit: string;
    files: ChangedFile[];
    check_changes?: string[];
    suite?: Delivery["suite"];
    large_files?: Delivery["large_files"];
  };
  /** The task's checks, ATDD Bun's gates among them. */
  checks: string[];
  /** The checks are not known to have passed on this commit. */
  unchecked?: boolean;
  /** What the experiments showed of this commit. */
  evidence?: Evidence;
  /** A sentence on a check that was red on much the same code. */
  earlierRed?: string;
  /** Further gates that a person named, which nothing ran. */
  gateReferences?: string[];
  /** The proofs that the task's criteria hold. */
  proofs?: string[];
  runtime?: { worktree: string; branch: string };
  routing?: ReviewAttempt["routing"];
  /** The last returned review, and what the driver said to it. */
  dispute?: { findings: string; reply?: string };
  closing?: ClosingNotes;
  /** Where the project lies in the repository, if not at its top. */
  folder?: string;
}

export function reviewerSeat({ task, project }: { task?: string; project?: string }): string {
  return `reviewer.${task}@${project}`;
}

export function changedFilesOf({ delivery }: ReviewSubject): string[] {
  return delivery.files.slice(0, MOST_CHANGED_FILES).map(({ path }) => path);
}

/** The plan files as the change leaves them. */
export function plansOf({ setting, delivery: { files } }: ReviewSubject): string[] {
  const plans = new Set(setting.plans);
  for (const { path, status } of files.filter(({ path }) => isPlanFile(path))) {
    if (status === "added") plans.add(path);
    if (status === "deleted") plans.delete(path);
  }
  return [...plans].slice(0, MOST_PLANS);
}
