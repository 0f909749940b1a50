import { shellWord } from "../../../base/shell-word.ts";
import { cut } from "../../../base/wording.ts";
import type { Message } from "../../../desk/mail/message.ts";

const LONGEST_BODY = 20_000;

export type ShownMessage = ReturnType<typeof toLetter>;

/** A message as a page shows it. `rest` is the command that prints one that was cut short. */
export function toLetter({ id, kind, from, to, in_reply_to, expects_result, created_at, body }: Message) {
  return {
    id,
    kind,
    from,
    to,
    in_reply_to,
    expects_result,
    created_at,
    body: cut(body, LONGEST_BODY),
    rest: body.length > LONGEST_BODY ? `deskmoot message read ${shellWord(id)}` : null,
  };
}
