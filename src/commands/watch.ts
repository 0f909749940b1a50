import { setTimeout as sleep } from "node:timers/promises";
import { safeField, toTheSecond } from "../base/columns.ts";
import { Refusal } from "../base/refusal.ts";
import { onFleet } from "../engine/fleet.ts";
import { openProject } from "../engine/projects/projects.ts";
import { readRun } from "../engine/records/run.ts";
import { runState } from "../engine/runs/control.ts";
import { gitHubOf } from "../integrations/github/api/client.ts";
import type { Watcher } from "../integrations/github/watch/look.ts";
import { poll, type WatchEvent } from "../integrations/github/watch/poll.ts";
import { defineCommand, EXIT } from "./call/command.ts";
import { field } from "./call/fields.ts";
import { requireInterval } from "./call/input.ts";
import { repoField } from "./runs/fields.ts";

const RUN_POLL_MS = 200;

export default defineCommand({
  input: {
    repo: repoField,
    once: field.flag("Look once, wait for the work that this starts, and end"),
    interval: field.duration("The time between two looks", { placeholder: "T", default: "30s" }),
  },
  examples: [
    "deskmoot watch",
    "deskmoot watch --repo acme/shop --interval 2m",
    "deskmoot watch --once --json",
  ],
  details:
    "Red checks and the review comments of people with write access go to the driver, new commits are checked and reviewed again, and a run that asked for --merge is merged once GitHub allows it. A comment that starts with /deskmoot resume goes on with the task's run. With --json, one event a line.",

  async *stream({ repo, once, interval }, context): AsyncIterable<WatchEvent> {
    requireInterval(interval);
    const { note } = context;

    const desk = await context.desk();
    const open = await openProject(desk, repo, context);
    const github = await gitHubOf(open.project, context);
    const watcher: Watcher = {
      context,
      desk,
      open,
      github,
      onFleet: (work) => onFleet(context, undefined, work),
    };

    if (once) return yield* untilQuiet(watcher);
    note(`Following the pull requests of ${github.repository}. The runs that this begins go on without it.`);
    yield* forever(watcher, interval);
  },

  text({ at, kind, project, task, pull_request, message }, view) {
    const subject = task === undefined ? project : `#${pull_request} ${task}`;
    return `${view.dim(toTheSecond(at))}  ${kind.padEnd("feedback".length)}  ${safeField(subject)}  ${safeField(message)}\n`;
  },
  exitStatus: ({ kind }) => (kind === "fault" ? EXIT.failed : EXIT.done),
});

/** Faults come last, since the last event decides the exit status. */
async function* untilQuiet(watcher: Watcher): AsyncIterable<WatchEvent> {
  const { desk, context } = watcher;
  for (;;) {
    const events = await poll(watcher);
    const begun = events.flatMap(({ kind, root }) =>
      root && kind !== "ended" && kind !== "merged" ? root : [],
    );
    yield* events.filter((event) => !isLasting(event));
    if (begun.length === 0) {
      yield* events.filter(({ kind }) => kind === "waiting");
      return yield* events.filter(({ kind }) => kind === "fault");
    }

    while (begun.some((id) => runState(desk, readRun(desk, id)) === "running")) {
      await sleep(RUN_POLL_MS, undefined, { signal: context.signal });
    }
    const dead = begun.find((id) => runState(desk, readRun(desk, id)) === "interrupted");
    if (dead)
      throw new Refusal("interrupted", `Run ${dead} was interrupted.`, { hint: "deskmoot watch --once" });
  }
}

/** A fault is told when it begins, and not again while it lasts. */
async function* forever(watcher: Watcher, interval: number): AsyncIterable<WatchEvent> {
  const { context } = watcher;
  const keyOf = ({ task, message }: WatchEvent): string => `${task} ${message}`;

  for (let told = new Set<string>(); ; ) {
    const events = await poll(watcher);
    yield* events.filter((event) => !told.has(keyOf(event)));
    told = new Set(events.filter(isLasting).map(keyOf));
    await sleep(interval, undefined, { signal: context.signal });
  }
}

function isLasting({ kind }: WatchEvent): boolean {
  return kind === "fault" || kind === "waiting";
}
