import { setTimeout as sleep } from "node:timers/promises";
import { safeField, toTheSecond } from "../base/columns.ts";
import { now } from "../base/names.ts";
import { Refusal } from "../base/refusal.ts";
import { plural } from "../base/wording.ts";
import { readMessages } from "../desk/mail/message.ts";
import type { MessagePlace } from "../desk/mail/paths.ts";
import type { Context } from "../engine/context.ts";
import { identifyProjects } from "../engine/projects/clones.ts";
import { type Synced, syncDesk } from "../features/sync/sync.ts";
import { warnOfFaults } from "../store/listing.ts";
import type { Store } from "../store/store.ts";
import { defineCommand } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { requireInterval } from "./call/input.ts";
import { afterStoring } from "./message/stored.ts";

const LONGEST_BACKOFF_MS = 60_000;

/** No wait cures these, so a watch that meets one at its start ends. */
const SETUP_FAULTS = ["no-repository", "no-remote", "desk-in-repository", "not-a-desk", "git-missing"];

type Report = Synced & { at: string };

export default defineCommand({
  input: {
    watch: field.flag("Go on syncing until interrupted"),
    interval: field.duration("With --watch, the time between two syncs", {
      placeholder: "T",
      default: "10s",
    }),
  },
  examples: ["deskmoot sync", "deskmoot sync --watch --interval 30s"],
  details:
    "Commits the Desk, fetches, merges record by record and pushes, never with force. Mail that arrives wakes its seats on this machine. It is safe to repeat, and to run beside other commands.",

  async *stream({ watch, interval }, context): AsyncIterable<Report> {
    requireInterval(interval);
    const desk = await context.desk();
    if (watch) yield* forever(desk, context, interval);
    else yield await syncOnce(desk, context);
  },

  text(report, view, { watch }) {
    const { at, remote, branch, received, sent, conflicts, skipped } = report;
    const outcome = hasNews(report)
      ? `received ${plural(received, "file")}, sent ${plural(sent, "file")}`
      : "up to date";
    const lines = [
      `${watch ? `${view.dim(toTheSecond(at))}  ` : ""}${safeField(`${remote}/${branch}`)}: ${outcome}`,
      ...conflicts.map((file) => `${view.yellow("conflict")}  ${safeField(file)}: see \`deskmoot status\``),
      ...skipped.map(
        (file) => `${view.yellow("skipped")}  ${safeField(file)}: a link, or a machine's own file`,
      ),
    ];
    return `${lines.join("\n")}\n`;
  },
});

async function syncOnce(desk: Store, context: Context): Promise<Report> {
  const onMail = (places: MessagePlace[]): Promise<void> => announceSyncedMail(desk, context, places);
  const prepare = (): Promise<void> => identifyProjects(desk);
  return { ...(await syncDesk(desk, { signal: context.signal, prepare, onMail })), at: now() };
}

/** A fault is told when it begins, and not again while it lasts. */
async function* forever(desk: Store, context: Context, interval: number): AsyncIterable<Report> {
  let fault: string | undefined;
  let pause = interval;

  for (let isFirst = true; ; isFirst = false) {
    try {
      const report = await syncOnce(desk, context);
      if (isFirst || fault !== undefined || hasNews(report)) yield report;
      fault = undefined;
      pause = interval;
    } catch (error) {
      if (!(error instanceof Refusal) || (isFirst && SETUP_FAULTS.includes(error.code))) throw error;
      if (error.code !== fault) context.warn(`${error.message}\nThe watch goes on trying.`);
      fault = error.code;
      pause = Math.max(interval, Math.min(pause * 2, LONGEST_BACKOFF_MS));
    }
    await sleep(pause, undefined, { signal: context.signal });
  }
}

function hasNews({ received, sent, conflicts, skipped }: Synced): boolean {
  return received + sent + conflicts.length + skipped.length > 0;
}

/** A wake tells a seat of all its mail, so one message stands for those of its thread that go the same way. */
async function announceSyncedMail(desk: Store, context: Context, places: MessagePlace[]): Promise<void> {
  const { rows, faults } = readMessages(desk, places);
  warnOfFaults(context, faults);

  const ways = new Map(rows.map((row) => [`${row.thread} ${row.message.from} ${row.message.to}`, row]));
  for (const { thread, message } of ways.values()) await afterStoring(desk, context, thread, message);
}
