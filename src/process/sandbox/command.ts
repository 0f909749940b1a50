import { statSync } from "node:fs";
import { digest } from "../../base/names.ts";
import { type CoveredLink, coveredLinks, isCover, layOut, type PathRule } from "./rules.ts";

// Without a session of its own, a program that signals its group would end the sandbox around it.
const ISOLATION = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--new-session", "--cap-drop", "ALL"];

/** The argv that runs `argv` under these rules alone, in this system's sandbox. */
export function confineWith(rules: PathRule[], argv: string[], { network = true } = {}): string[] {
  return [...sandboxCommand(rules, layOut(rules), network), ...argv];
}

export function sandboxCommand(given: PathRule[], laid: PathRule[], network: boolean): [string, ...string[]] {
  if (process.platform === "darwin")
    return ["/usr/bin/sandbox-exec", ...seatbeltArguments(laid, { network })];
  return ["bwrap", ...bubblewrapArguments(laid, { network, links: coveredLinks(given, laid) }), "--"];
}

/** `rules` are in order of depth, and their paths are real. */
function bubblewrapArguments(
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

/** Users, logging, certificates, name resolution and file watching. None of them starts a program. */
const SERVICES = [
  "com.apple.bsd.dirhelper",
  "com.apple.dnssd.service",
  "com.apple.FSEvents",
  "com.apple.fonts",
  "com.apple.logd",
  "com.apple.SecurityServer",
  "com.apple.SystemConfiguration.configd",
  "com.apple.SystemConfiguration.DNSConfiguration",
  "com.apple.system.logger",
  "com.apple.system.notification_center",
  "com.apple.system.opendirectoryd.libinfo",
  "com.apple.system.opendirectoryd.membership",
  "com.apple.trustd",
  "com.apple.trustd.agent",
];

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read ipc-posix-shm ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow iokit-get-properties system-socket pseudo-tty)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(" ")})
(allow file-read*)
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|u?random|dtracehelper|ptmx|tty|fd/[0-9]+)$"))
(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
(allow network-bind network-inbound (local ip "*:*"))`;

const OPEN_NETWORK = `(allow network-outbound (remote ip "*:*"))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))`;
const LOOPBACK = '(allow network-outbound (remote ip "localhost:*"))';

/** `rules` are in order of depth, and the last line that matches holds. Paths go as parameters, so stay text. */
function seatbeltArguments(rules: PathRule[], { network }: { network: boolean }): string[] {
  const lines = rules.flatMap((rule, index) => linesFor(rule, `(param "P${index}")`));
  const profile = [BASE, network ? OPEN_NETWORK : LOOPBACK, ...lines].join("\n");
  return [...rules.flatMap(({ path }, index) => ["-D", `P${index}=${path}`]), "-p", profile];
}

function linesFor(rule: PathRule, path: string): string[] {
  const verb = (isAllowed: boolean): string => (isAllowed ? "allow" : "deny");
  // Nothing can be put in a path's place here, so what was to be replaced is withheld.
  const reads = !isCover(rule) && rule.from === undefined;
  const writes = reads && rule.access === "write";
  const stats = statSync(rule.path, { throwIfNoEntry: false });
  const connects = writes || (reads && stats?.isSocket() === true);

  return [
    `(${verb(reads)} file-read-data (subpath ${path}))`,
    `(${verb(writes)} file-write* file-write-unlink (subpath ${path}))`,
    `(${verb(connects)} network-outbound (remote unix-socket (subpath ${path})))`,
    `(${verb(writes)} network-bind network-inbound (local unix-socket (subpath ${path})))`,
    ...(stats?.isDirectory() ? [`(deny file-write-unlink (literal ${path}))`] : []),
  ];
}

/** The temporary folder of the process in `folder`. It is short, as the path of a socket holds 104 bytes. */
export function seatbeltTemporaryFolder(folder: string): string {
  return `/private/tmp/deskmoot-${digest(folder, 16)}`;
}
