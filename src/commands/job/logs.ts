import { setTimeout as sleep } from "node:timers/promises";
import { rememberRunSecrets } from "../../engine/known-secrets.ts";
import { childRunIds, isOver, listJobs } from "../../engine/records/job.ts";
import { runState } from "../../engine/runs/control.ts";
import { eventText } from "../../features/history/event-text.ts";
import { type LogExcerpt, logsOf, POLL_MS, readLog } from "../../features/history/log-reader.ts";
import type { Store } from "../../store/store.ts";
import { defineCommand } from "../call/command.ts";
import { field } from "../call/fields.ts";
import { readSubject, type Subject, subjectField } from "./fields.ts";

export default defineCommand({
  input: {
    id: subjectField,
    follow: field.flag("Keep printing until the job or run ends", { short: "f" }),
    raw: field.flag("Print the output as it was written, an agent's JSON events included"),
  },
  examples: ["deskmoot job logs run-3f9a01bc --follow"],
  details:
    "Prints what each agent said and did, and what each check, setup or teardown command wrote, in the order that they started. " +
    "Logs stay on the machine that ran the job. Ending this command does not end the job.",

  async *stream({ id, follow, raw }, context): AsyncIterable<LogExcerpt> {
    const desk = await context.desk({ orEmpty: true });
    const seen = new Set<string>();
    const signal = follow ? context.signal : undefined;

    for (;;) {
      // Asked before the folders are listed, so that no process can start and end between the two looks.
      const subject = readSubject(desk, id);
      const moreMayCome = follow && isAttended(desk, subject);

      rememberRunSecrets(subject.run, context.env);

      const own = subject.job ? [subject.job] : listJobs(desk, id).rows;
      const jobs = [...own, ...childRunIds(desk, own).flatMap((child) => listJobs(desk, child).rows)];
      const unseen = logsOf(desk, jobs, context.env).filter(({ folder }) => !seen.has(folder));
      for (const log of unseen) {
        seen.add(log.folder);
        yield* readLog(log, { follow, raw, signal });
      }

      if (!moreMayCome) break;
      if (unseen.length === 0) await sleep(POLL_MS, undefined, { signal });
    }

    const remark = closingRemark(desk, readSubject(desk, id), seen.size);
    if (remark) context.note(remark);
  },

  text({ job, step, first, text, events }, view) {
    const body = events?.map((event) => eventText(event, view)).join("") ?? text;
    return first ? `${view.bold(`== ${job}, ${step}`)}\n${body}` : body;
  },
});

function isAttended(desk: Store, { run, job }: Subject): boolean {
  const state = runState(desk, run);
  return (state === "running" || state === "queued") && !(job && isOver(job));
}

function closingRemark(desk: Store, { run, job }: Subject, logs: number): string | undefined {
  const state = runState(desk, run);
  if (state === "interrupted" && !(job && isOver(job))) {
    return `Run ${run.id} was interrupted. To go on: deskmoot resume ${run.id}`;
  }
  if (logs > 0) return undefined;
  if (run.outside) return `${job?.id ?? run.id} records work done outside Deskmoot, so there is no log.`;
  return `${job?.id ?? run.id} has started no program on this machine, so there is no log.`;
}
