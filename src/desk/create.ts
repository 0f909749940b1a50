import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { unlessRefused } from "../base/refusal.ts";
import { readIfThere, tryRead } from "../store/files.ts";
import { Store } from "../store/store.ts";
import { explainingWriteErrors, writeWhole } from "../store/write.ts";
import { isDesk } from "./locate.ts";
import { keepPrivate } from "./privacy.ts";
import { SETTINGS, SETTINGS_FILE } from "./settings.ts";

const IGNORED = [".deskmoot/", ".atdd-flow/pi-runtime/", ".atdd-flow/pi-inbox/", ".*.tmp"];

/** True if this call made the Desk. One that exists only gains the ignore rules that it lacks. */
export function createDesk(root: string): boolean {
  const desk = new Store(root);
  explainingWriteErrors(root, () => {
    mkdirSync(dirname(resolve(root)), { recursive: true });
    mkdirSync(root, { recursive: true, mode: 0o700 });
  });
  keepPrivate(root);

  // First, so that no crash leaves a Desk whose local files Git would pick up.
  desk.locked(".gitignore", () => ignoreLocalFiles(desk.path(".gitignore")));
  if (isDesk(root)) return false;

  return desk.create(SETTINGS, SETTINGS_FILE, {
    schema: "atdd-workflow/desk/v1",
    desk: basename(resolve(root)),
    application: "herdr",
  });
}

/** For a Desk that `init` never saw. The rules go where they change no tracked file. */
export function excludeLocalFiles(root: string): void {
  const isIgnored = tryRead(join(root, ".gitignore"))?.includes(".deskmoot");
  if (isIgnored || !existsSync(join(root, ".git", "HEAD"))) return;

  // A Desk that cannot be written gains no local files either.
  unlessRefused(() => ignoreLocalFiles(join(root, ".git", "info", "exclude")));
}

function ignoreLocalFiles(path: string): void {
  const text = readIfThere(path) ?? "";
  const present = text.split("\n").map((line) => line.trim());
  const missing = IGNORED.filter((rule) => !present.includes(rule));
  if (missing.length === 0) return;

  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const separator = text === "" || text.endsWith("\n") ? "" : newline;
  writeWhole(path, text + separator + missing.join(newline) + newline);
}
