import { readSeatPage } from "../../commands/open/seat-page.ts";
import { readDebts } from "../../commands/status/debts.ts";
import { waitText } from "../../commands/status/mail-waits.ts";
import { isOpen, standingOf } from "../../commands/status/task-summary.ts";
import { resolveAddress } from "../../desk/seats/aliases.ts";
import { listCheckpoints } from "../../desk/seats/checkpoint.ts";
import { listSeats } from "../../desk/seats/seat.ts";
import { listTasks } from "../../desk/tasks/task.ts";
import { toLetter } from "./mail/letter.ts";
import { matcher, pageOf } from "./paging.ts";
import { defineQuery, type OutputOf, param } from "./query.ts";

const LONGEST_LIST = 20;

export type ShownSeat = OutputOf<typeof show>;

/** Retired seats come last. */
export const list = defineQuery({
  input: { q: param.text(), project: param.text(), role: param.text(), page: param.integer(1) },

  run({ q, project, role, page }, { desk }) {
    const all = listSeats(desk).rows;
    const matches = matcher(q);
    const found = all
      .filter((seat) => (!project || seat.project === project) && (!role || seat.role === role))
      .filter((seat) => matches([seat.address, seat.purpose, seat.branch, seat.agent, seat.runtime?.model]))
      .sort((a, b) => Number(Boolean(a.retired)) - Number(Boolean(b.retired)));
    const shown = pageOf(found, page);

    // Of all seats, since the index would forget those that are left out.
    const addresses = all.map(({ address }) => address);
    const checkpoints = new Map(listCheckpoints(desk, addresses).rows.map((each) => [each.seat, each]));
    const debts = readDebts(desk).rows;
    const tasks = listTasks(desk).rows.filter((task) => !["done", "discarded"].includes(standingOf(task)));

    const rows = shown.rows.map(({ address, role, purpose, branch, agent, runtime, retired }) => ({
      address,
      role,
      purpose,
      branch,
      agent: runtime?.model ?? agent,
      host: runtime?.application,
      state: retired ? "retired" : checkpoints.get(address)?.status,
      tasks: tasks.filter((task) => task.assignee === address || task.coordinator === address).length,
      owes: debts.filter((debt) => debt.owed_by === address).length,
    }));
    const distinct = (field: "project" | "role") => [...new Set(all.map((seat) => seat[field]))].sort();
    return { ...shown, rows, all: all.length, projects: distinct("project"), roles: distinct("role") };
  },
});

/** What `deskmoot open` gives, which marks no mail as read. `page` turns the tasks, open ones first. */
export const show = defineQuery({
  input: { address: param.required(), page: param.integer(1) },

  run({ address, page }, { desk }) {
    const seat = readSeatPage(desk, resolveAddress(desk, address));
    const tasks = seat.tasks.toSorted((a, b) => Number(isOpen(b)) - Number(isOpen(a)));
    const mail = firstOf(seat.mail);

    return {
      address: seat.address,
      seat: seat.seat,
      unprojected: seat.unprojected,
      activity: seat.activity,
      checkpoint: seat.checkpoint,
      handover: seat.handover,
      next: seat.next,
      mail_wait: seat.mail_wait && waitText(seat.mail_wait),
      // What it owes shows with its mail.
      attention: firstOf(seat.attention.filter(({ kind }) => kind !== "owed")),
      tasks: pageOf(tasks, page),
      mail: { ...mail, rows: mail.rows.map((each) => ({ ...each, message: toLetter(each.message) })) },
      awaits: firstOf(seat.awaits),
      threads: firstOf(seat.threads.toReversed()),
    };
  },
});

function firstOf<Row>(rows: Row[]): { rows: Row[]; total: number } {
  return { rows: rows.slice(0, LONGEST_LIST), total: rows.length };
}
