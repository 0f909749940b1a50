import type { Mail } from "../../desk/mail/message.ts";
import { send } from "../../desk/mail/send.ts";
import { storeThread } from "../../desk/mail/thread.ts";
import { OPERATOR } from "../../desk/seats/address.ts";
import type { Store } from "../../store/store.ts";
import { type Conflict, createConflict } from "./conflict.ts";

/** Stores the conflict with its losing version, and tells its seats. It can be repeated, on any machine. */
export function recordConflict(desk: Store, conflict: Conflict): Mail | undefined {
  createConflict(desk, conflict);
  return tellSeats(desk, conflict);
}

function tellSeats(desk: Store, { id, file, reason, seats }: Conflict): Mail | undefined {
  const recipients = seats.filter((address) => address !== OPERATOR);
  if (recipients.length === 0) return undefined;

  const name = `conflict_${id.slice("C-".length)}`;
  const thread = storeThread(desk, {
    schema: "atdd-workflow/thread/v1",
    id: `T-${name}`,
    participants: [OPERATOR, ...recipients],
    subject: `Sync conflict ${id}`,
    state: "open",
  });
  const body = [
    `deskmoot sync met a conflict in ${file}. ${reason}`,
    "Read the record again before you go on with it.",
    `The version that lost is kept: deskmoot conflict show ${id}`,
  ].join("\n");
  const content = { from: OPERATOR, to: recipients, kind: "message", body } as const;
  return {
    thread,
    message: send(desk, { id: `M-${name}`, thread: thread.id, label: name, recipients, content }),
  };
}
