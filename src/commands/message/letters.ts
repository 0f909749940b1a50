import type { View } from "../../base/view.ts";
import type { UnreadMessage } from "../../desk/mail/inbox.ts";

/** Bodies are indented, so that no line of one can pass for the heading of another message. */
export function letterText({ thread, message }: UnreadMessage, reader: string, view: View): string {
  const { id, kind, from, to, created_at, in_reply_to, expects_result, body } = message;
  const answer = `deskmoot result ${thread.id} ${id} --from ${reader} --body '<result>'`;

  const lines = [
    `${view.bold(id)}  ${kind}  ${view.oneLine(created_at)}`,
    view.oneLine(`From ${from} to ${to === "all" ? to : to.join(", ")}`),
    view.oneLine(`Thread ${thread.id}: ${thread.subject}`),
    in_reply_to && view.oneLine(`In reply to ${in_reply_to}`),
    body.trimEnd().replace(/^/gm, "    "),
    expects_result && view.yellow(view.oneLine(`Expects a result: ${answer}`)),
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}
