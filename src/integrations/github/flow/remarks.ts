import type { Verb } from "../../../engine/records/run.ts";
import type { Comment, Review, ReviewComment } from "../api/types.ts";
import type { ResumeComment } from "./schemas.ts";

/** Copilot signs its reviews with one login, and their line comments with another. */
const COPILOT = "copilot-pull-request-reviewer";

/** Only an app's login ends in `[bot]`, so a person who takes a bot's name does not count as it. */
export function isReviewBot(login: string, named: string[] = []): boolean {
  const isApp = login.endsWith("[bot]") || login === "Copilot";
  return isApp && named.some((name) => appOf(name) === appOf(login));
}

function appOf(name: string): string {
  const app = name.toLowerCase().replace(/^@|\[bot\]$/g, "");
  return app === "copilot" ? COPILOT : app;
}

/** Deskmoot posts with its user's token, so the author cannot tell its comments from that person's. */
export const OWN_MARK = "<!-- deskmoot -->";

const RESUME = /^\s*\/(?:deskmoot|gitmoot)[ \t]+resume(?=\s|$)/i;
const WISH = /^\s*(?:([a-z]+-[0-9a-f]{8}\S*)(?:\s+|$))?(?:(retry|continue|abort|answer)(?:\s+|$))?/i;
const QUOTED = /^["“]([^"“”]*)["”]$/;

/** Something said on a pull request that calls for an answer. */
export interface Remark {
  cause: string;
  author: string;
  text: string;
}

/** A command opens its comment, so one that is quoted or talked about is none. */
export function wishIn(body: string): ResumeComment["wish"] | undefined {
  if (!RESUME.test(body) || body.includes(OWN_MARK)) return undefined;

  const words = body.replace(RESUME, "").replaceAll("\r\n", "\n");
  const [lead = "", run, verb] = WISH.exec(words) ?? [];
  const text = words.slice(lead.length).trim().replace(QUOTED, "$1");
  return { run, verb: verb?.toLowerCase() as Verb | undefined, text: text || undefined };
}

export function resumeCommentsIn(comments: Comment[]): ResumeComment[] {
  return comments.flatMap(({ id, author, body, createdAt }) => {
    const wish = wishIn(body);
    return wish ? [{ cause: `comment ${id}`, author, wish, createdAt }] : [];
  });
}

/** What reviewers ask for. A person's approval withdraws what they asked in earlier reviews. */
export function requestsIn(reviews: Review[], comments: ReviewComment[], bots?: string[]): Remark[] {
  const standing = new Map<number, boolean>();
  const approvers = new Set<string>();
  for (const { id, author, state } of reviews.toReversed()) {
    standing.set(id, state !== "dismissed" && !approvers.has(author));
    if (state === "approved") approvers.add(author);
  }
  const isOpen = (review: number | undefined, { body }: Comment): boolean =>
    (review === undefined || standing.get(review) === true) && !body.includes(OWN_MARK) && !wishIn(body);

  const summaries = reviews
    .filter((review) => isOpen(review.id, review))
    .filter(({ state, body }) => state === "changes_requested" || (state === "commented" && body.trim()))
    // A bot sums up every push, also when it has found nothing.
    .filter(({ state, author }) => state !== "commented" || !isReviewBot(author, bots))
    .map(({ id, author, state, body }) => ({
      cause: `review ${id}`,
      author,
      text: `${author} ${state === "commented" ? "comments" : "requests changes"}:\n${body}`.trim(),
    }));
  const inline = comments
    .filter((comment) => isOpen(comment.review, comment))
    .map(({ id, author, file, line, body }) => ({
      cause: `review comment ${id}`,
      author,
      text: `${author} on ${file}${line === undefined ? "" : `:${line}`}:\n${body}`,
    }));
  return [...summaries, ...inline];
}
