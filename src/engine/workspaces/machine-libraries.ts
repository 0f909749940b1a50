import { basename, delimiter, dirname, join } from "node:path";
import { findProgram } from "../../base/paths.ts";
import { unlessSystemError } from "../../base/refusal.ts";
import { namesIn, tryStat } from "../../store/files.ts";

// Neither Cargo nor Go builds a dependency again when a C library changes. A fresh clone would meet the new one.

/** Written by ldconfig, dpkg, RPM, pacman, apk and Portage whenever they install or remove something. */
const SYSTEM_RECORDS = [
  "/etc/ld.so.cache",
  "/var/lib/dpkg/status",
  ...["/var/lib/rpm", "/usr/lib/sysimage/rpm"].flatMap((folder) =>
    ["rpmdb.sqlite", "Packages", "Packages.db"].map((name) => join(folder, name)),
  ),
  "/var/lib/pacman/local",
  "/lib/apk/db/installed",
  "/var/cache/edb/counter",
];
const TOOLS = ["cc", "c++", "gcc", "clang", "ld", "pkg-config", "cmake", "protoc"];
const IN_PREFIX = ["include", "lib", "lib64", "lib/pkgconfig", "lib64/pkgconfig", "share/pkgconfig"];
const LIBRARY_FILE = /\.(a|so(\.\d+)*|dylib|pc|h|hpp)$/;
const ABSOLUTE_PATH = /(?<=^|[\s:;,=]|-[IL])\/[^\s:;,]+/g;

/** Changes when the machine's libraries, headers or C tools do. `variables` are those that steer a build. */
export function machineLibraries({ PATH = "", ...variables }: NodeJS.ProcessEnv): string[] {
  const named = Object.values(variables).flatMap((value = "") => [
    ...value.split(delimiter).filter((path) => path.startsWith("/")),
    ...(value.match(ABSOLUTE_PATH) ?? []),
  ]);
  // Homebrew, Conda, Nix and `make install` put libraries beside their programs.
  const programs = PATH.split(delimiter).filter((path) => /^\/.*\/bin\/?$/.test(path));
  // The system's records speak for its own folders, which are large.
  const prefixes = ["/usr/local", ...programs.map(dirname), ...named].filter(
    (path) => !/^\/(usr)?$/.test(path),
  );
  const folders = [...named, ...prefixes.flatMap((prefix) => IN_PREFIX.map((each) => join(prefix, each)))];

  const files = [
    ...SYSTEM_RECORDS,
    ...TOOLS.flatMap((name) => findProgram(name, { PATH }) ?? []),
    ...named.filter((path) => tryStat(path)?.isFile()),
    ...[...new Set(folders)].flatMap(librariesIn),
  ];
  return files.flatMap((path) => {
    const stats = tryStat(path);
    // Installers keep a file's own time of modification, but cannot set that of its status.
    return stats ? `${path} ${stats.ino} ${stats.size} ${stats.ctimeMs}` : [];
  });
}

/** Whatever else lies there may change all day long. A folder of headers stands for those in it. */
function librariesIn(folder: string): string[] {
  const names = tryStat(folder)?.isDirectory() ? (unlessSystemError(() => namesIn(folder)) ?? []) : [];
  return names
    .filter((name) => basename(folder) === "include" || LIBRARY_FILE.test(name))
    .map((name) => join(folder, name));
}
