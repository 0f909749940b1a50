import { mkdirSync, rmSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, relative, resolve, sep } from "node:path";
import { isWithin, realPath } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { type SandboxAccess, type Confinee, type PathRule, rulesFor } from "./access.ts";
import { homeOf } from "./credentials.ts";
import { seatbeltTemporaryFolder } from "./seatbelt.ts";
import { socketIn } from "./variables.ts";

type Variables = Record<string, string>;

/** What names are resolved with, and where NixOS keeps its programs. */
const NEEDED_IN_RUN = [
  "/etc/resolv.conf",
  "/run/systemd/resolve",
  "/run/nscd",
  "/run/current-system",
  "/run/opengl-driver",
];

/** A word of a command that is an absolute path, unless output is sent there. */
const NAMED_PATH = /(?<!>\s*["']?)(?<=^|[\s"'])\/[^\s"';|&)]+/g;

/** Temporary folders are private, but a home, a program or a file that the job is pointed at may lie in one. */
export function temporaryPlaces(confinee: Confinee, argv: string[], env: Variables): SandboxAccess {
  const home = homeOf(confinee.env);
  const chosen = [env.TMPDIR, env.XDG_RUNTIME_DIR].flatMap((path) =>
    path && isAbsolute(path) && resolve(path) !== home ? resolve(path) : [],
  );
  const folders = ["/tmp", "/var/tmp", ...chosen];

  const isFile = (path: string): boolean => unlessSystemError(() => statSync(path).isFile()) ?? false;
  const files = [...argv, ...argv.flatMap((word) => word.match(NAMED_PATH) ?? [])]
    .filter(isAbsolute)
    .filter(isFile);
  const values = Object.values(env).flatMap((value) => value.split(/[:=]/));
  const named = [home, ...files, ...values.filter(isAbsolute)];
  const paths = named.flatMap((path) => [resolve(path), realPath(resolve(path))]);

  const shown = folders.flatMap((folder) =>
    paths
      .filter((path) => path !== folder && isWithin(folder, path))
      .map((path) => join(folder, relative(folder, path).split(sep)[0] ?? "")),
  );
  const rules = [...rulesFor("read", [...new Set(shown)]), ...rulesFor("private", folders)];
  if (process.platform !== "darwin") {
    const isUsable = env.TMPDIR === undefined || chosen.includes(resolve(env.TMPDIR));
    return { rules, env: isUsable ? {} : { TMPDIR: "/tmp" } };
  }

  const own = seatbeltTemporaryFolder(confinee.folder);
  rmSync(own, { recursive: true, force: true });
  mkdirSync(own, { mode: 0o700 });
  return { rules: [...rules, ...rulesFor("write", [own])], env: { TMPDIR: own } };
}

/** A socket takes connections on a read-only mount too, so those that act for the user are covered. */
export function socketPlaces({ env: users }: Confinee, kept: Variables): PathRule[] {
  const socketsOf = (env: NodeJS.ProcessEnv): string[] =>
    Object.values(env).flatMap((value) => socketIn(value ?? "") ?? []);
  const tmux = ["/tmp", users.TMUX_TMPDIR ?? "/tmp"].map((folder) =>
    join(folder, `tmux-${process.getuid?.()}`),
  );

  // A version manager may put its programs there.
  const programs = (kept.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/run/"));
  return [
    ...rulesFor("hidden", [...(process.platform === "linux" ? ["/run", "/var/run"] : []), ...tmux]),
    ...rulesFor("hidden", socketsOf(users)),
    ...rulesFor("read", [...NEEDED_IN_RUN, ...programs, ...socketsOf(kept)]),
  ];
}
