import { existsSync, mkdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { realPath } from "../../base/paths.ts";
import { writeWithTool } from "../../store/write.ts";
import { REQUEST_VARIABLE, REQUESTS_FIFO, REQUESTS_VARIABLE, type Requester } from "./desk-requests-wire.ts";
import { rulesFor, type SandboxAccess, type SandboxRequest } from "./rules.ts";

/** Linux allows one variable 128 KB, so the requester is passed in several. */
const VARIABLE_PIECE = /.{1,30000}/gsu;

/**
 * Starts a process for each request, then becomes the sandbox. Its arguments are the requests folder, Node.js,
 * the program and the sandbox's argv. The loop is one of the attempt's processes, so it needs no runner and ends
 * with them.
 *
 * The requester holds the runner's secrets, so it is in no file and no argv, and is unset before the job starts.
 * The job's own variables may point at what it can write, so the serving process gets none of them.
 */
const listener = (variables: string[]): string => `
(
  cd "$1" && exec <>${REQUESTS_FIFO} || exit
  PATH=/usr/bin:/bin
  trap 'exec rm -rf -- "$1"' TERM
  while read -r id; do
    printf %s "${variables.map((name) => `$${name}`).join("")}" | env -i "${REQUEST_VARIABLE}=$id" "$2" "$3" &
  done
) >/dev/null 2>&1 &
unset ${variables.join(" ")}
shift 3
exec "$@"
`;

/** Lets an agent or a stage run `deskmoot`. Checks, installs and hooks have no seat, and get nothing. */
export async function deskAccess({
  desk,
  env,
  purpose,
  folder,
  worktree,
}: SandboxRequest): Promise<SandboxAccess> {
  if (purpose !== "agent" && purpose !== "stage") return {};

  const requests = join(realPath(folder), "requests");
  const fifo = join(requests, REQUESTS_FIFO);
  rmSync(requests, { recursive: true, force: true });
  mkdirSync(requests, { recursive: true, mode: 0o700 });
  await writeWithTool(fifo, ["mkfifo", fifo], env);

  const program = join(import.meta.dirname, "deskmoot.js");
  const requester: Requester = { desk: desk.root, job: basename(dirname(folder)), folder, worktree, env };
  const pieces = JSON.stringify(requester).match(VARIABLE_PIECE) ?? [];
  const variables = Object.fromEntries(pieces.map((piece, index) => [`DESKMOOT_REQUESTER_${index}`, piece]));
  const script = listener(Object.keys(variables));
  return {
    rules: [
      ...rulesFor("read", [...programFiles(program), requests]),
      // Linux lets a FIFO be written on a read-only mount.
      ...rulesFor("write", process.platform === "darwin" ? [fifo] : []),
    ],
    env: { [REQUESTS_VARIABLE]: requests },
    wrap: (sandbox) => ({
      argv: ["/bin/sh", "-c", script, "sh", requests, process.execPath, program, ...sandbox.argv],
      env: { ...sandbox.env, ...variables },
    }),
  };
}

/** Deskmoot may be installed in a place that is hidden. Only its lock addon is not bundled. */
function programFiles(program: string): string[] {
  const addon = "fs-native-extensions";
  const places = (createRequire(program).resolve.paths(addon) ?? []).map((folder) => join(folder, addon));
  return [process.execPath, dirname(program), ...places.filter((place) => existsSync(place)).slice(0, 1)];
}
