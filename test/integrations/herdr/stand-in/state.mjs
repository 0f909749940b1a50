import { closeSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { waitForLockSync } from "fs-native-extensions";

export class HerdrError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const emptySession = () => ({ opened: 0, workspaces: [], tabs: [], panes: [] });

export function readState(folder) {
  return JSON.parse(readFileSync(join(folder, "state.json"), "utf8"));
}

export function writeState(folder, state) {
  const draft = join(folder, `state.${process.pid}`);
  writeFileSync(draft, JSON.stringify(state, null, 2));
  renameSync(draft, join(folder, "state.json"));
}

/** Calls that overlap take turns, as they would in one server. */
export function changeState(folder, change) {
  const lock = openSync(join(folder, "lock"), "a");
  try {
    waitForLockSync(lock);
    const state = readState(folder);
    const result = change(state);
    writeState(folder, state);
    return result;
  } finally {
    closeSync(lock);
  }
}

/** `kind` is `workspace`, `tab` or `pane`. */
export function lookUp(session, kind, id) {
  const found = session[`${kind}s`].find((each) => each[`${kind}_id`] === id);
  if (!found) throw new HerdrError(`${kind}_not_found`, `no ${kind} ${id}`);
  return found;
}
