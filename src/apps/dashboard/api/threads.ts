import { compareText, groupBy } from "../../../base/collections.ts";
import { shellWord } from "../../../base/shell-word.ts";
import { cut } from "../../../base/wording.ts";
import { type Message, threadMessages } from "../../../desk/mail/message.ts";
import { placesIn } from "../../../desk/mail/paths.ts";
import { listThreads, readThread } from "../../../desk/mail/thread.ts";
import { unreadableConcern } from "../../../features/status/attention.ts";
import { readDebts } from "../../../features/status/mail.ts";
import { defineQuery, matcher, pageOf, param } from "./query.ts";

const OPENING = 160;

/** Those in which a result is owed come first, then the newest. */
export const list = defineQuery({
  input: { q: param.text(), state: param.choice(["owed", "open", "closed"]), page: param.integer(1) },

  run({ q, state, page }, { desk }) {
    const all = listThreads(desk).rows;
    const debts = groupBy(readDebts(desk).rows, ({ thread }) => thread);

    const matches = matcher(q);
    const found = all
      .map(({ id, subject, state, task, participants }) => {
        const owed_by = [...new Set(debts.get(id)?.map((debt) => debt.owed_by))];
        return { id, subject, state, task, participants, owed_by };
      })
      .filter((thread) => !state || (state === "owed" ? thread.owed_by.length > 0 : thread.state === state))
      .filter(({ id, subject, task, participants }) => matches([id, subject, task, ...participants]))
      .sort((a, b) => Math.sign(b.owed_by.length) - Math.sign(a.owed_by.length) || compareText(b.id, a.id));

    const shown = pageOf(found, page);
    const rows = shown.rows.map((thread) => ({ ...thread, messages: placesIn(desk, thread.id).length }));
    return { ...shown, rows, all: all.length, owing: debts.size };
  },
});

const MESSAGES_SHOWN = 50;

/** Messages from old to new: from number `start`, or around the one named `message`, or else the newest. */
export const show = defineQuery({
  input: { id: param.required(), q: param.text(), start: param.position(), message: param.text() },

  run({ id, q, start, message: wanted }, { desk }) {
    const thread = readThread(desk, id);
    const { rows: messages, faults } = threadMessages(desk, id);
    const openings = new Map(messages.map(({ id, body }) => [id, cut(body, OPENING)]));
    const debts = readDebts(desk).rows.filter((debt) => debt.thread === id);

    const matches = matcher(q);
    const found = messages.filter(({ id, from, body }) => matches([id, from, body]));
    const newest = Math.max(0, found.length - MESSAGES_SHOWN);
    const place = found.findIndex((message) => message.id === wanted);
    const around = place < 0 ? newest : Math.min(newest, place - MESSAGES_SHOWN / 2);
    const skipped = Math.max(0, start !== undefined && start <= found.length ? start - 1 : around);

    const rows = found.slice(skipped, skipped + MESSAGES_SHOWN).map((message) => ({
      ...toLetter(message),
      answers: message.in_reply_to && openings.get(message.in_reply_to),
      owed_by: debts.filter((debt) => debt.message === message.id).map((debt) => debt.owed_by),
    }));

    return {
      thread,
      count: messages.length,
      messages: { rows, first: skipped + 1, total: found.length, pageSize: MESSAGES_SHOWN },
      debts: debts.map((debt) => ({ ...debt, asks: openings.get(debt.message) })),
      unreadable: faults.map((fault) => unreadableConcern(desk, fault)),
    };
  },
});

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
