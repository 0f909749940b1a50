import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "../../base/columns.ts";
import { messageOf } from "../../base/refusal.ts";
import { mask } from "../../base/secrets/mask.ts";
import { parseDuration } from "../../base/time.ts";
import { readSettings } from "../../desk/settings.ts";
import { startProcess } from "../../process/start.ts";
import { outputTail, processState, recordedEnding } from "../../process/state.ts";
import { withLockSync } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { Context } from "../context.ts";
import { usersEnvironment } from "../programs/environment.ts";
import { eventFolder, eventId, owedEvents } from "../records/markers.ts";
import { findRun, type Run, updateRun } from "../records/run.ts";
import { loadReports, type ReportRun, type RunReport } from "../report.ts";

const TRIES = ["1", "2", "3"];
const QUOTED_LENGTH = 300;

type Caller = Pick<Context, "env" | "warn" | "registry">;

/** Starts the `notify` command for every ending that it has not taken yet. It neither waits for that nor throws. */
export async function sendOwedEvents(context: Caller, desk: Store): Promise<void> {
  for (const event of owedEvents(desk)) {
    try {
      const reportRun = await loadReports(context.registry);
      withLockSync(desk.local("locks", "outbox.lock"), "the outbox", () => {
        const folder = eventFolder(desk, event);
        const isSettled = existsSync(folder) && send(context, desk, event, reportRun) === "settled";
        if (isSettled) rmSync(folder, { recursive: true, force: true });
      });
    } catch (error) {
      context.warn(`notify could not be started: ${messageOf(error)}`);
    }
  }
}

function send(context: Caller, desk: Store, event: string, reportRun: ReportRun): "settled" | "under way" {
  const tries = TRIES.map((name) => join(eventFolder(desk, event), name));
  const last = tries.findLast((folder) => existsSync(folder));
  if (last && processState(last) === "alive") return "under way";

  const ending = last ? recordedEnding(last) : undefined;
  if (ending?.how === "exited" && ending.status === 0) return "settled";

  const { notify, limits } = readSettings(desk);
  const run = endedRun(desk, event);
  if (notify === undefined || !run) return "settled";

  const folder = tries.find((each) => !existsSync(each));
  if (last && ending) {
    const what = ending.how === "timeout" ? "ran out of time" : "failed";
    const said = oneLine(outputTail(last, "stdout", QUOTED_LENGTH), QUOTED_LENGTH);
    context.warn(
      `notify ${what} for ${run.id}${folder ? "" : ", and is given up"}${said ? `: ${said}` : "."}`,
    );
  }
  if (!folder) return "settled";

  startProcess({
    folder,
    argv: ["/bin/sh", "-c", notify],
    cwd: desk.root,
    env: usersEnvironment(context.env),
    input: `${mask(JSON.stringify(describeEnding(run, reportRun(desk, run))))}\n`,
    timeoutMs: parseDuration(limits?.notify ?? "30s"),
    route: "merged",
  });
  return "under way";
}

/** Nothing if the ending was never saved, or a person has taken the run further since. */
function endedRun(desk: Store, event: string): Run | undefined {
  const id = event.slice(0, event.lastIndexOf("."));
  // Read under the record's lock, as its ending may be being saved this moment.
  const run = findRun(desk, id) && updateRun(desk, id, (current) => current);
  return run?.end && eventId(run) === event ? run : undefined;
}

function describeEnding(run: Run, report: RunReport): object {
  return {
    ...report,
    schema: "deskmoot/notification/v1",
    id: eventId(run),
    event: run.end?.outcome === "paused" ? "needs_person" : "ended",
    at: run.ended_at,
    flow: run.flow,
    workflow: run.workflow,
  };
}
