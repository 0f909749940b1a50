import { createContext } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";

/** A line of a diff. */
export interface Spot {
  base: string;
  commit: string;
  path: string;
  /** A deleted line has its number in the old file. */
  isDeleted: boolean;
  line: number;
}

export interface Comment extends Spot {
  code: string;
  text: string;
}

interface Stored {
  comments: Comment[];
  /** The commit on which feedback was last sent. */
  sentOn?: string;
}

export interface Review extends Stored {
  write(comment: Comment): void;
  remove(spot: Spot): void;
  /** Forgets the comments that went, and keeps any that were written meanwhile. */
  markSent(sent: Comment[], commit: string): void;
}

/** Absent where no comment can be made. */
export const Reviewing = createContext<Review | undefined>(undefined);

export function spotKey({ base, commit, path, isDeleted, line }: Spot): string {
  return JSON.stringify([commit, isDeleted && base, path, line]);
}

/** A task's unsent comments. Each keystroke is kept in the browser, where all its tabs share them. */
export function useReview(task: string): Review {
  const key = `deskmoot-review:${task}`;
  const read = (): Stored => JSON.parse(localStorage.getItem(key) ?? '{"comments":[]}');
  const [stored, setStored] = useState(read);

  useEffect(() => {
    const followOtherTab = (): void => setStored(read());
    addEventListener("storage", followOtherTab);
    return () => removeEventListener("storage", followOtherTab);
  }, [key]);

  function update(change: (comments: Comment[]) => Comment[], sentOn?: string): void {
    const before = read();
    const after = { comments: change(before.comments), sentOn: sentOn ?? before.sentOn };
    setStored(after);
    localStorage.setItem(key, JSON.stringify(after));
  }

  const apartFrom = (spot: Spot) => (comments: Comment[]) =>
    comments.filter((each) => spotKey(each) !== spotKey(spot));
  const isAmong = (sent: Comment[], comment: Comment): boolean =>
    sent.some((each) => spotKey(each) === spotKey(comment) && each.text === comment.text);

  return useMemo(
    () => ({
      ...stored,
      write: (comment) => update((comments) => [...apartFrom(comment)(comments), comment]),
      remove: (spot) => update(apartFrom(spot)),
      markSent: (sent, commit) =>
        update((comments) => comments.filter((each) => !isAmong(sent, each)), commit),
    }),
    [stored],
  );
}

/** Those with words in them, in the order of the diff. */
export function written(comments: Comment[]): Comment[] {
  return comments
    .filter(({ text }) => text.trim() !== "")
    .sort((one, other) => one.path.localeCompare(other.path) || one.line - other.line);
}

/** Names the commit only if it is not the one under review. */
export function placeOf({ path, line, isDeleted, commit }: Spot, reviewed: string): string {
  const remarks = [isDeleted && "a deleted line", commit !== reviewed && `as of ${commit.slice(0, 7)}`];
  const said = remarks.filter(Boolean).join(", ");
  return `${path}:${line}${said && ` (${said})`}`;
}

const LONGEST_QUOTE = 300;

/** All of a review as the one text that the driver gets. */
export function feedbackOf(summary: string, comments: Comment[], commit: string): string {
  const entries = written(comments).map((comment) => {
    const code =
      comment.code.length > LONGEST_QUOTE ? `${comment.code.slice(0, LONGEST_QUOTE)}…` : comment.code;
    return `${placeOf(comment, commit)}\n> ${code}\n\n${comment.text.trim()}`;
  });
  return [`Review of commit ${commit.slice(0, 7)}.`, summary.trim(), ...entries].filter(Boolean).join("\n\n");
}
