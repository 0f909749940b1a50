import { cut } from "../../../base/wording.ts";
import type { UnreadMessage } from "../../../desk/mail/inbox.ts";

const SUBJECT_LENGTH = 80;
const RECIPIENTS_LENGTH = 160;

/** What is left means nothing to a terminal, to a shell, or to an agent's prompt (`@file`, `$skill`). */
const UNSAFE_IN_SUBJECT = /[^\p{L}\p{M}\p{N}.,:_/+=%-]+/gu;
const UNSAFE_IN_ADDRESSES = /[^\w.,@-]+|(?<!\w)@/g;

interface Circumstances {
  /** How many other messages this notice stands for. */
  more: number;
  isLastWake: boolean;
}

/** One line that tells of a message. It never holds the body. */
export function noticeOf({ thread, message }: UnreadMessage, { more, isLastWake }: Circumstances): string {
  const subject = cut(thread.subject.replace(UNSAFE_IN_SUBJECT, " ").trim(), SUBJECT_LENGTH);
  const [from, to] = [message.from, String(message.to)].map((addresses) =>
    cut(addresses.replace(UNSAFE_IN_ADDRESSES, ""), RECIPIENTS_LENGTH),
  );

  return [
    `New Deskmoot ${message.kind} from ${from} to ${to} in thread ${thread.id}, subject: ${subject}.`,
    message.kind === "receipt" && "It takes no reply.",
    more > 0 && `${more} more are pending.`,
    isLastWake && "This thread has reached its limit of wakes, so its next mail will wait unannounced.",
    `Take your mail with deskmoot inbox, or see this one with deskmoot message read ${message.id}`,
  ]
    .filter(Boolean)
    .join(" ");
}
