import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { digest } from "../../base/names.ts";
import { namesIn, tryRead, tryStat } from "../../store/files.ts";
import { createWhole } from "../../store/write.ts";
import { processState } from "../state.ts";
import { LOGIN_KEEPER } from "./login-keeper.ts";
import { rulesFor, type SandboxAccess } from "./rules.ts";

/** Beside the login, where no other agent's job can look. It has a folder for each attempt. */
const COPIES = "deskmoot-logins";
/** In an attempt's folder, it names the login file of which the attempt has a copy. */
const NOTE = "login-file";
/** A copy this young may be that of an attempt which is about to start. */
const STARTING_MS = 10 * 60_000;

/**
 * The keeper is one of the attempt's processes, so it needs no runner and ends with them. The job's variables may
 * point at what it can write, so the keeper gets none.
 */
const WITH_KEEPER = `/usr/bin/env -i "$1" -e "$2" "$3" "$4" watch </dev/null >/dev/null 2>&1 &
shift 4
exec "$@"`;

/** For a login file that can also name a command or settings: the process in `folder` gets a copy in its place. */
export function copiedLogin(file: string, folder: string): SandboxAccess {
  const copies = join(dirname(file), COPIES);
  mkdirSync(copies, { recursive: true, mode: 0o700 });
  // Otherwise the job could be the one to make it.
  if (!tryStat(file)) createWhole(file, "{}", 0o600);
  for (const name of namesIn(copies)) if (isAbandoned(join(copies, name))) takeBack(file, join(copies, name));

  const text = tryRead(file) ?? "{}";
  const canRenew = /"type"\s*:\s*"oauth"/.test(text);
  // Seatbelt cannot put one file in the place of another.
  if (process.platform === "darwin") return { rules: rulesFor(canRenew ? "write" : "read", [file]) };

  const own = copyFolder(file, folder);
  mkdirSync(own, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, NOTE), file);
  writeFileSync(join(own, "owner"), resolve(folder));
  for (const name of ["given", "copy"]) writeFileSync(join(own, name), text, { mode: 0o600 });

  const keeper = ["/bin/sh", "-c", WITH_KEEPER, "sh", process.execPath, LOGIN_KEEPER, file, own];
  return {
    rules: [...rulesFor("hidden", [copies]), { path: file, access: "write", from: join(own, "copy") }],
    wrap: canRenew ? ({ argv, env }) => ({ argv: [...keeper, ...argv], env }) : undefined,
  };
}

/** Once the process in `folder` is over, takes what its keeper may have missed, and removes its copy. */
export function returnLogin(folder: string): void {
  const file = tryRead(join(folder, NOTE));
  if (file && processState(folder) !== "alive") takeBack(file, copyFolder(file, folder));
}

function copyFolder(file: string, folder: string): string {
  return join(dirname(file), COPIES, digest(resolve(folder), 16));
}

function isAbandoned(own: string): boolean {
  const owner = tryRead(join(own, "owner"));
  const state = owner ? processState(owner) : "unstarted";
  if (state !== "unstarted") return state !== "alive";
  return Date.now() - (tryStat(own)?.mtimeMs ?? 0) > STARTING_MS;
}

/** A copy that cannot be merged now, as while the user's file is locked, stays for the next attempt. */
function takeBack(file: string, own: string): void {
  const copy = tryRead(join(own, "copy"));
  if (copy !== undefined && copy !== tryRead(join(own, "given"))) {
    const argv = ["-e", LOGIN_KEEPER, file, own, "once"];
    if (spawnSync(process.execPath, argv, { env: {}, stdio: "ignore" }).status !== 0) return;
  }
  rmSync(own, { recursive: true, force: true });
}
