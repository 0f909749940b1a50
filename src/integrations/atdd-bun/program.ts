import { realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { findProgram, foldersUpFrom, isWithin, realPath } from "../../base/paths.ts";
import { Refusal } from "../../base/refusal.ts";
import { ATDD_BUN_PACKAGE, atddBunManifest } from "../../desk/projects/atdd-bun.ts";

interface AtddBunSearch {
  primary: string;
  /** Folders that a seat can edit, and whose copy never counts. */
  seats: string[];
  env: NodeJS.ProcessEnv;
  /** One on PATH refuses every repository that has no settings for it. */
  hasSettings: boolean;
}

/** The command that starts ATDD Bun: the primary checkout's install, else its own source, else PATH. */
export function findAtddBun(search: AtddBunSearch): string[] | undefined {
  const { primary, env } = search;
  const firstOf = (paths: string[]): string | undefined =>
    paths.find((path) => findProgram(path, env) && isAwayFromSeats(search, path));
  const onPath = (name: string): string | undefined =>
    firstOf((env.PATH ?? "").split(delimiter).flatMap((folder) => findProgram(name, { PATH: folder }) ?? []));

  const installed = firstOf([join(primary, "node_modules/.bin/atdd-bun")]);
  if (installed) return [installed];

  if (atddBunManifest(primary)) {
    const bun = onPath("bun");
    if (bun) return [bun, join(primary, "src/cli.ts")];
    throw new Refusal("no-bun", `${primary} is ATDD Bun's own source, and there is no bun to run it.`, {
      hint: "Put bun on PATH, then repeat the command.",
    });
  }

  const global = search.hasSettings && onPath("atdd-bun");
  return global ? [global] : undefined;
}

/** ATDD Bun's package, in the same order. `program` is what `findAtddBun` gave. */
export function findAtddBunPackage(
  search: AtddBunSearch,
  program: string[] = [],
): { folder: string; version: string } | undefined {
  const { primary } = search;
  const around = program
    .slice(-1)
    .flatMap((path) => (program.length === 1 ? foldersUpFrom(dirname(realpathSync(path))) : []));

  for (const folder of [join(primary, "node_modules", ATDD_BUN_PACKAGE), primary, ...around]) {
    const manifest = atddBunManifest(folder);
    if (manifest && isAwayFromSeats(search, folder)) {
      return { folder, version: String(manifest.version ?? "unknown") };
    }
  }
  return undefined;
}

/** By where it is and by where its links lead. */
function isAwayFromSeats({ seats }: AtddBunSearch, path: string): boolean {
  const places = [realpathSync(dirname(path)), realpathSync(path)];
  return !seats.some((seat) => places.some((place) => isWithin(realPath(seat), place)));
}
