import { statSync } from "node:fs";
import type { PathRule } from "./access.ts";
import type { CoveredLink } from "./layout.ts";

// Without a session of its own, a program that signals its group would end the sandbox around it.
const ISOLATION = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--new-session", "--cap-drop", "ALL"];

/** `rules` are in order of depth, and their paths are real. */
export function bubblewrapArguments(
  rules: PathRule[],
  { network, links = [] }: { network: boolean; links?: CoveredLink[] },
): string[] {
  const isFolder = (path: string): boolean =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true;
  const covers = rules.filter(({ access, path }) => access === "hidden" && isFolder(path));

  const mount = ({ path, access, from = path }: PathRule): string[] => {
    // Any other bind makes a granted device unusable.
    if (access === "write") return [path.startsWith("/dev/") ? "--dev-bind" : "--bind", from, path];
    if (access === "read") return ["--ro-bind", from, path];
    return isFolder(path) ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
  };
  const top: PathRule = rules.find(({ path }) => path === "/") ?? { path: "/", access: "read" };

  return [
    ...ISOLATION,
    ...(network ? [] : ["--unshare-net"]),
    ...[...mount(top), "--dev", "/dev", "--proc", "/proc"],
    ...rules.filter((rule) => rule !== top).flatMap(mount),
    ...links.flatMap(({ path, target }) => ["--symlink", target, path]),
    // Last, since what lies beneath a cover needs a mount point in it.
    ...covers.flatMap(({ path }) => ["--remount-ro", path]),
  ];
}
