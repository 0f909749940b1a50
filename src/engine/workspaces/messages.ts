import { resolveCommit } from "../../git/repository.ts";
import type { CommitRequest } from "../../git/stage.ts";
import {
  changeSummaryIn,
  conformMessage,
  otherForms,
  readConvention,
  subjectsOffered,
} from "../../git/subjects.ts";
import type { BranchPlace } from "../records/place.ts";

/** What the one who did the work had to say. */
export interface Wording {
  closingWords?: string;
  /** A person's message, which is tried as it stands. */
  verbatim?: string;
}

/** The message for a commit of `paths`, and those to try if a hook refuses it. */
export async function messagesFor(
  place: BranchPlace,
  paths: string[],
  { closingWords = "", verbatim }: Wording,
): Promise<Pick<CommitRequest, "message" | "otherMessages">> {
  const { worktree, start, round_message, has_work } = place;
  const [convention, head] = await Promise.all([
    readConvention(worktree, start),
    resolveCommit(worktree, "HEAD"),
  ]);
  // If earlier rounds got nothing committed, this commit holds the whole task.
  const isFirst = head === start && !has_work;
  const text = round_message && !isFirst ? (changeSummaryIn(closingWords) ?? round_message) : place.message;

  const usual = conformMessage(text, convention, paths);
  const message = verbatim?.trim() || usual;
  const others = new Set([
    usual,
    ...subjectsOffered(closingWords),
    ...otherForms(text, convention, paths),
    text,
  ]);
  others.delete(message);
  return { message, otherMessages: [...others] };
}
