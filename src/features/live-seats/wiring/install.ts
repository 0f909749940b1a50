import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { systemCode } from "../../../base/refusal.ts";
import { writeWhole } from "../../../store/write.ts";
import { type SetupAction, EMPTY_JSON, edit } from "./edit.ts";
import { parseJsonSettings } from "./json-edits.ts";
import { unreadable } from "./unreadable.ts";
import type { Addition } from "./wiring.ts";

const BYTE_ORDER_MARK = "\uFEFF";

export interface SetupChange {
  action: Exclude<SetupAction, "none">;
  file: string;
  what: string;
  /** The setting that is written, if it is one. */
  value?: unknown;
}

export interface SetupPlan {
  removing: boolean;
  changes: SetupChange[];
  texts: Map<string, string>;
  /** What `setup` brought into being, which `--remove` could not otherwise tell from the user's own. */
  made: Set<string>;
  recordFile: string;
}

/** Reads every file and writes none, so a file that cannot be used stops all changes. */
export function planSetup(given: Addition[], removing: boolean): SetupPlan {
  const additions = given.map((addition) => ({ ...addition, file: resolve(addition.file) }));
  const skill = additions.find(({ file }) => file.endsWith("SKILL.md")) as Addition;
  const recordFile = join(dirname(skill.file), ".setup.json");
  const made = new Set(parseJsonSettings(textOf(recordFile), recordFile).made as string[] | undefined);
  const plan: SetupPlan = { removing, changes: [], texts: new Map(), made, recordFile };

  for (const addition of additions) {
    const { file, what } = addition;
    const before = plan.texts.get(file) ?? textOf(file);
    const mark = before.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    const { action, text } = edit(before.slice(mark.length), addition, plan);
    if (action === "none") continue;

    plan.changes.push({ action, file, what, value: "value" in addition ? addition.value : undefined });
    if (action === "keep") continue;

    plan.texts.set(file, mark + text);
    if (addition.kind === "file") made.add(file);
    for (let path = file; !existsSync(path); path = dirname(path)) made.add(path);
  }
  return plan;
}

/** The record is written first and removed last, so the command can be repeated after a kill. */
export function applySetup({ removing, texts, made, recordFile }: SetupPlan): void {
  if (!removing && texts.size > 0)
    writeWhole(recordFile, `${JSON.stringify({ made: [...made] }, null, 2)}\n`);

  for (const [file, text] of texts) {
    if (made.has(file) && (text === "" || text === EMPTY_JSON)) rmSync(file);
    else writeWhole(file, text);
  }
  if (!removing) return;

  rmSync(recordFile, { force: true });
  const deepestFirst = [...made].sort((a, b) => b.length - a.length);
  for (const path of deepestFirst) if (isEmptyFolder(path)) rmdirSync(path);
}

function isEmptyFolder(path: string): boolean {
  return existsSync(`${path}/.`) && readdirSync(path).length === 0;
}

function textOf(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    if (systemCode(error) === "ENOENT") return "";
    throw unreadable(file, (error as Error).message);
  }
}
