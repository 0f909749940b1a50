import { groupBy } from "../../../base/collections.ts";
import { resolveAddress } from "../../../desk/seats/address.ts";
import { listCheckpoints } from "../../../desk/seats/checkpoint.ts";
import { listSeats } from "../../../desk/seats/seat.ts";
import { listTasks, taskStatusOf } from "../../../desk/tasks/task.ts";
import { readDebts, waitText } from "../../../features/status/mail.ts";
import { readSeatPage } from "../../../features/status/seat-page.ts";
import { isOpenTask } from "../../../features/status/task-summary.ts";
import { choicesOf, defineQuery, matcher, type OutputOf, pageOf, param } from "./query.ts";
import { toLetter } from "./threads.ts";

const LONGEST_LIST = 20;
const TASKS_NAMED = 3;

export type ShownSeat = OutputOf<typeof show>;

/** Retired seats come last. */
export const list = defineQuery({
  input: { q: param.text(), project: param.text(), role: param.text(), page: param.integer(1) },

  run({ q, project, role, page }, { desk }) {
    const all = listSeats(desk).rows;
    const tasks = listTasks(desk).rows.filter((task) => !["done", "discarded"].includes(taskStatusOf(task)));
    const held = groupBy(tasks, ({ assignee }) => assignee ?? "");
    const heldWords = (address: string): string[] =>
      held.get(address)?.flatMap(({ id, title }) => [id, title]) ?? [];

    const matches = matcher(q);
    const found = all
      .filter((seat) => (!project || seat.project === project) && (!role || seat.role === role))
      .filter((seat) =>
        matches([
          seat.address,
          seat.purpose,
          seat.branch,
          seat.agent,
          seat.runtime?.model,
          ...heldWords(seat.address),
        ]),
      )
      .sort((a, b) => Number(Boolean(a.retired)) - Number(Boolean(b.retired)));
    const shown = pageOf(found, page);

    // Of all seats, since the index would forget those that are left out.
    const addresses = all.map(({ address }) => address);
    const checkpoints = new Map(listCheckpoints(desk, addresses).rows.map((each) => [each.seat, each]));
    const debts = readDebts(desk).rows;

    const rows = shown.rows.map(({ address, role, purpose, branch, agent, runtime, retired }) => ({
      address,
      role,
      purpose,
      branch,
      agent: runtime?.model ?? agent,
      host: runtime?.application,
      state: retired ? "retired" : checkpoints.get(address)?.status,
      holds: pageOf(
        (held.get(address) ?? []).map(({ project, id, title }) => ({ project, id, title })),
        1,
        TASKS_NAMED,
      ),
      tasks: tasks.filter((task) => task.assignee === address || task.coordinator === address).length,
      owes: debts.filter((debt) => debt.owed_by === address).length,
    }));
    return {
      ...shown,
      rows,
      all: all.length,
      projects: choicesOf(all, "project"),
      roles: choicesOf(all, "role"),
    };
  },
});

/** What `deskmoot open` gives, which marks no mail as read. `page` turns the tasks, open ones first. */
export const show = defineQuery({
  input: { address: param.required(), page: param.integer(1) },

  run({ address, page }, { desk }) {
    const seat = readSeatPage(desk, resolveAddress(desk, address));
    const tasks = seat.tasks.toSorted((a, b) => Number(isOpenTask(b)) - Number(isOpenTask(a)));
    // What it owes shows with its mail, and first, so that no amount of other mail hides it.
    const concerns = seat.attention.filter(({ kind }) => kind !== "owed");
    const owedFirst = seat.mail.toSorted((a, b) => Number(b.reply !== null) - Number(a.reply !== null));
    const mail = pageOf(owedFirst, 1, LONGEST_LIST);

    return {
      address: seat.address,
      seat: seat.seat,
      unprojected: seat.unprojected,
      activity: seat.activity,
      checkpoint: seat.checkpoint,
      handover: seat.handover,
      next: seat.next,
      owes: seat.owes.length,
      mail_wait: seat.mail_wait && waitText(seat.mail_wait),
      attention: pageOf(concerns, 1, LONGEST_LIST),
      tasks: pageOf(tasks, page),
      mail: { ...mail, rows: mail.rows.map((each) => ({ ...each, message: toLetter(each.message) })) },
      awaits: pageOf(seat.awaits, 1, LONGEST_LIST),
      threads: pageOf(seat.threads.toReversed(), 1, LONGEST_LIST),
    };
  },
});
