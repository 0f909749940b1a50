import { isDeepStrictEqual } from "node:util";
import { JsonText } from "./json-edits.ts";
import { OWN_FILE } from "./skill.ts";
import { tableOf, withTable } from "./toml-edits.ts";
import type { Addition } from "./wiring.ts";

/** `keep` means that the user has something of their own in that place. */
export type SetupAction = "add" | "update" | "remove" | "keep" | "none";

export interface SetupEdit {
  text: string;
  action: SetupAction;
}

interface Purpose {
  removing: boolean;
  /** The folders, files and keys that `setup` brought into being. An edit adds those that it makes. */
  made: Set<string>;
}

type Of<Kind> = Extract<Addition, { kind: Kind }>;

export const EMPTY_JSON = "{\n}\n";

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
