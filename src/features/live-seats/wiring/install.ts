import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { systemCode } from "../../../base/refusal.ts";
import { writeWhole } from "../../../store/write.ts";
import { JsonText, parseJsonSettings, tableOf, unreadable, withTable } from "./settings-text.ts";
import { type Addition, OWN_FILE } from "./wiring.ts";

const BYTE_ORDER_MARK = "\uFEFF";

export interface SetupChange {
  action: Exclude<SetupAction, "none">;
  file: string;
  what: string;
  /** The setting that is written, if it is one. */
  value?: unknown;
}

interface SetupPlan {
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

/** `keep` means that the user has something of their own in that place. */
type SetupAction = "add" | "update" | "remove" | "keep" | "none";

interface SetupEdit {
  text: string;
  action: SetupAction;
}

interface Purpose {
  removing: boolean;
  /** The folders, files and keys that `setup` brought into being. An edit adds those that it makes. */
  made: Set<string>;
}

type Of<Kind> = Extract<Addition, { kind: Kind }>;

const EMPTY_JSON = "{\n}\n";

/** The file's text with the addition in it, or without it. */
export function edit(text: string, addition: Addition, purpose: Purpose): SetupEdit {
  if (addition.kind === "file") return editFile(text, addition, purpose);
  return addition.kind === "toml" ? editToml(text, addition, purpose) : editJson(text, addition, purpose);
}

function decide(found: unknown, wanted: unknown, isOurs: boolean, { removing }: Purpose): SetupAction {
  if (found === undefined) return removing ? "none" : "add";
  if (!isOurs) return "keep";
  if (removing) return "remove";
  return isDeepStrictEqual(found, wanted) ? "none" : "update";
}

function keyName(file: string, path: (string | number)[]): string {
  return `${file}#${path.join(".")}`;
}

function editFile(text: string, addition: Of<"file">, purpose: Purpose): SetupEdit {
  const action = decide(text || undefined, addition.text, text.includes(OWN_FILE), purpose);
  if (action === "keep") return { action, text };
  return { action, text: purpose.removing ? "" : addition.text };
}

function editToml(text: string, { file, path, value }: Of<"toml">, purpose: Purpose): SetupEdit {
  const found = tableOf(text, path, file);
  const wanted = { ...found, ...value };
  const action = decide(found, wanted, purpose.made.has(keyName(file, path)), purpose);
  if (action === "keep" || action === "none") return { action, text };

  purpose.made.add(keyName(file, path));
  return { action, text: withTable(text, path, purpose.removing ? undefined : wanted, file) };
}

function editJson(text: string, addition: Of<"key" | "item">, purpose: Purpose): SetupEdit {
  const { file, value } = addition;
  const json = new JsonText(text.trim() === "" ? EMPTY_JSON : text, file);
  const path = addition.kind === "key" ? addition.path : [...addition.path, placeInList(json, addition)];
  const parents = path.map((_step, depth) => path.slice(0, depth)).slice(1);

  const found = json.get(path);
  // What the user added to our server's entry, such as its `env`, survives an update.
  const wanted = addition.kind === "key" ? { ...(found as object), ...addition.value } : value;
  const isOurs = addition.kind === "item" || purpose.made.has(keyName(file, path));
  const action = decide(found, wanted, isOurs, purpose);
  if (action === "keep" || action === "none") return { action, text };

  if (action === "update") json.replace(path, wanted);
  if (action === "add") {
    for (const parent of parents.filter((each) => json.get(each) === undefined)) {
      json.add(parent, typeof path[parent.length] === "number" ? [] : {});
      purpose.made.add(keyName(file, parent));
    }
    json.add(path, wanted);
    purpose.made.add(keyName(file, path));
  }
  if (action === "remove") {
    json.remove(path);
    for (const parent of parents.toReversed()) {
      const isEmpty = Object.keys(json.get(parent) as object).length === 0;
      if (isEmpty && purpose.made.has(keyName(file, parent))) json.remove(parent);
    }
  }
  return { action, text: json.text };
}

/** Where our item is, else where it would go. */
function placeInList(json: JsonText, { path, isOurs }: Of<"item">): number {
  for (let index = 0; ; index++) {
    const item = json.get([...path, index]);
    if (item === undefined || isOurs(item)) return index;
  }
}
