import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../../base/names.ts";
import { Refusal } from "../../../base/refusal.ts";
import { dashboardsFolder, isDesk } from "../../../desk/locate.ts";
import type { Context } from "../../../engine/context.ts";
import { namesIn, tryStat } from "../../../store/files.ts";
import { withLock } from "../../../store/lock.ts";
import { writeWhole } from "../../../store/write.ts";
import type { ActionRequest } from "./actions.ts";

/** Names the folder of the action that a process is to perform. */
export const ACTION_VARIABLE = "DESKMOOT_PAGE_ACTION";

export type Outcome =
  { output: unknown; warnings: string[] } | { error: { code: string; message: string; hint: string | null } };

/** The files of one action, in the order in which they are written. */
export function actionFiles(folder: string) {
  const at = (name: string): string => join(folder, name);
  return {
    request: at("request.json"),
    uploads: at("uploads"),
    begun: at("begun"),
    outcome: at("outcome.json"),
  };
}

const REMEMBER_MS = 7 * 24 * 60 * 60 * 1000;

/**
 * Has a process of its own perform the request, unless one has. That process inherits the request's lock and
 * writes the outcome down, so a repeat waits for it and gets the same answer, from a later server too.
 */
export async function actOnce(context: Context, root: string, request: ActionRequest): Promise<Outcome> {
  // Without what was seen, which a page may have brought up to date between a lost reply and its repeat.
  const name = digest(JSON.stringify([root, { ...request, saw: undefined }]), 32);
  const folder = join(dashboardsFolder(context.env), "actions", name);
  const files = actionFiles(folder);
  forgetOldActions(dirname(folder));
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  return withLock(join(folder, "lock"), async (lock) => {
    if (!existsSync(files.begun)) {
      writeWhole(files.request, JSON.stringify(request));

      const [program = process.execPath, ...args] = context.selfCommand;
      // The default Desk is made by the first run, but only if nobody names it.
      const desk = isDesk(root) || context.root ? ["--root", root] : [];
      const child = spawn(program, [...args, "dashboard", ...desk], {
        cwd: context.cwd,
        // Whoever is at the page is a person, in whatever seat's pane the server was started.
        env: { ...context.env, ATDD_WORKFLOW_SEAT: undefined, [ACTION_VARIABLE]: folder },
        detached: true,
        stdio: ["ignore", "ignore", "ignore", lock.fd],
      });
      await once(child, "exit");
    }

    if (existsSync(files.outcome)) return JSON.parse(readFileSync(files.outcome, "utf8"));
    throw new Refusal("interrupted", "The action was cut short, and may have been done in part.", {
      hint: "See how things stand before you try again: deskmoot status",
    });
  });
}

function forgetOldActions(actions: string): void {
  for (const folder of namesIn(actions).map((name) => join(actions, name))) {
    const age = Date.now() - (tryStat(folder)?.mtimeMs ?? Date.now());
    if (age > REMEMBER_MS) rmSync(folder, { recursive: true, force: true });
  }
}
