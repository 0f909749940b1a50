import { resolve } from "node:path";
import { isWithin, realPath } from "../../base/paths.ts";
import { unlessRefused } from "../../base/refusal.ts";
import { locateDesk } from "../../desk/locate.ts";
import type { Context } from "../../engine/context.ts";
import { ancestorsMarkers, markersIn } from "../../process/markers.ts";
import { REQUESTS_VARIABLE } from "../../process/sandbox/desk-requests-wire.ts";
import type { Command } from "./command.ts";
import { type Input, JOB_RIGHTS } from "./job-rights.ts";

/**
 * Every front door calls this before a command. It refuses what a job may not do on its own Desk, makes
 * `context.env` say which job calls, and gives the command to run: for a confined job, one that asks the outside.
 * A command line gives `resolveNames`, which completes the tasks in `input` before any right is judged on them.
 */
export async function admit<Given extends Command>(
  name: string,
  command: Given,
  input: Input,
  context: Context,
  resolveNames?: () => Promise<void>,
): Promise<Given> {
  const { env } = context;
  const does = JOB_RIGHTS[name]?.does;
  const own = markersIn(process.env);
  // The search costs a process on macOS, and whoever only reads may be anyone.
  const markers = [...own, ...(does === "reads" && name !== "gc" ? [] : ancestorsMarkers())];
  const requests = env[REQUESTS_VARIABLE];
  if (markers.length === 0 && !env.DESKMOOT_JOB && !requests) {
    await resolveNames?.();
    return command;
  }

  const root = deskMeant(name, input, context);
  if (root && requests && isWithin(root, requests) && (does === "reads" || does === "writes")) {
    const { sentOutside } = await import("./send-outside.ts");
    return sentOutside(requests, name, command);
  }

  const { callingJob, requireJobRight, withJob } = await import("./calling-job.ts");
  const caller = callingJob(root, env, { markers, isInherited: own.length > 0 });
  context.env = withJob(env, caller);
  await (caller ? requireJobRight(caller, name, command, input, resolveNames) : resolveNames?.());
  return command;
}

function deskMeant(name: string, { folder }: Input, { cwd, env, root }: Context): string | undefined {
  if (name === "init" && typeof folder === "string") return realPath(resolve(cwd, folder));

  const found = unlessRefused(() => locateDesk({ cwd, env, root }));
  return found && realPath(found.root);
}
