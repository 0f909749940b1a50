import { lstatSync } from "node:fs";
import { prefixesOf } from "../../base/paths.ts";
import { type Change, isFile } from "../../git/trees.ts";
import { tryStat } from "../../store/files.ts";
import { foldCase } from "../../store/letter-case.ts";
import type { Store } from "../../store/store.ts";

// What may pass between machines, in either direction. No ignore file has a say, as those can be edited.

const BARRED_NAMES = new Set(["", ".", "..", ".git", "git~1", ".deskmoot"]);
const LOCAL_FOLDERS = /^\.atdd-flow\/pi-(runtime|inbox)(\/|$)/;
const HALF_WRITTEN = /(^|\/)\.[^/]*\.tmp$/;

export function pathTravels(path: string): boolean {
  // As macOS compares names: it also passes over some invisible characters.
  const folded = foldCase(path).replace(/\p{Cf}/gu, "");
  if (LOCAL_FOLDERS.test(folded) || HALF_WRITTEN.test(folded)) return false;
  return !folded.split(/[/\\]/).some((name) => BARRED_NAMES.has(name));
}

export function changeTravels({ path, after }: Change): boolean {
  return pathTravels(path) && (after === undefined || isFile(after));
}

/** Whether the path is, or lies behind, a symbolic link here, and so may lead anywhere. */
export function isLinked(desk: Store, path: string): boolean {
  return prefixesOf(path).some((each) => tryStat(desk.path(each), lstatSync)?.isSymbolicLink());
}
