import { safeText } from "../../../base/safe-text.ts";
import { createView } from "../../../base/view.ts";
import openCommand from "../../../commands/open.ts";
import type { UnreadMessage } from "../../../desk/mail/inbox.ts";
import { messageFile } from "../../../desk/mail/paths.ts";
import { noticeOf } from "../../../features/live-seats/notify/notice.ts";
import { readSeatPage } from "../../../features/status/seat-page.ts";
import { HANDOVER_MESSAGE, MAIL_MESSAGE, START_MESSAGE } from "../entries.ts";
import type { Notice, SeatSession } from "./session.ts";

/** Who the agent is and what it owes: the seat's page, with its mail named but not quoted. */
export function startNotice({ desk, address }: SeatSession, requestId: string | undefined): Notice {
  const page = readSeatPage(desk, address);
  const isWaiting = page.next.command.endsWith(" --wait");
  const next = isWaiting ? { reason: "No step is yours now. End your turn.", command: "" } : page.next;
  const owed = page.mail.flatMap(({ message, reply }) =>
    reply
      ? [`${message.from} waits for your result. Read deskmoot message read ${message.id}, then: ${reply}`]
      : [],
  );

  const paragraphs = [
    `You sit in the seat ${address} of the Desk at ${desk.root}. For its rules: deskmoot guide`,
    "Mail wakes you by itself, so end your turn instead of waiting for it. " +
      "Below is what the Desk holds now. Trust it over your memory, and go on with the step under Next.",
    openCommand.text({ ...page, mail: [], next }, createView(), { address }),
    ...owed,
  ];
  const content = safeText(paragraphs.join("\n\n"), { colour: false });
  return { customType: START_MESSAGE, content, details: { seat: address, request_id: requestId } };
}

export function mailNotice({ desk }: SeatSession, letter: UnreadMessage, isLastWake: boolean): Notice {
  const place = { thread: letter.thread.id, message: letter.message.id };
  return {
    customType: MAIL_MESSAGE,
    content: noticeOf(letter, { more: 0, isLastWake }),
    details: { ...place, path: desk.path(messageFile(place)) },
  };
}

export function handoverNotice(address: string, percent: number): Notice {
  const lines = [
    `Your context is ${Math.floor(percent)}% full. Write a handover now, so that another session can go on:`,
    `  deskmoot handover ${address} --template > <file>`,
    `  deskmoot handover ${address} --check --file <file>`,
    `  deskmoot handover ${address} --file <file>`,
    address.startsWith("main@")
      ? "Then ask the operator to authorize your replacement: deskmoot handover replace --help"
      : "Then tell the seat that you report to, and go on with your work until you are replaced.",
  ];
  return { customType: HANDOVER_MESSAGE, content: lines.join("\n"), details: { seat: address, percent } };
}
