import { tryRead } from "../store/files.ts";
import { ownMembership } from "./members.ts";
import { MARKER_PREFIX } from "./state.ts";

/** As a variable, or as the argument before a wrapper's seconds, which shows even where an environment does not. */
const MARKER = new RegExp(`\\b${MARKER_PREFIX}\\w+(?==1|[ \\0]\\d+\\.\\d{3})`, "g");

interface Relative {
  /** Its parent and the leader of its group, which an orphan still has. */
  above: number[];
  /** Its arguments and its environment. */
  startedWith: string;
}

/** The markers of the jobs' processes that an environment comes from. */
export function markersIn(env: NodeJS.ProcessEnv): string[] {
  return Object.keys(env).filter((name) => name.startsWith(MARKER_PREFIX));
}

/** The markers that this process and those above it were started with. An emptied environment does not hide them. */
export function ancestorsMarkers(): string[] {
  const read = process.platform === "linux" ? readFromProc : readerOfPs();
  const pids = new Set([process.pid]);
  const markers: string[] = [...(ownMembership().match(MARKER) ?? [])];

  // A set's iterator also visits what is added on the way.
  for (const pid of pids) {
    const { above, startedWith } = read(pid);
    markers.push(...(startedWith.match(MARKER) ?? []));
    for (const next of above) if (next > 0) pids.add(next);
  }
  return markers;
}

function readFromProc(pid: number): Relative {
  const stat = tryRead(`/proc/${pid}/stat`) ?? "";
  // After the name come the state, the parent, the group and the session.
  const above = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(1, 4)
    .map(Number);
  const startedWith = ["cmdline", "environ"].map((name) => tryRead(`/proc/${pid}/${name}`) ?? "").join("\0");
  return { above, startedWith };
}

function readerOfPs(): (pid: number) => Relative {
  const lines = listingOfPs().split("\n");
  return (pid) => {
    const line = lines.find((each) => Number.parseInt(each, 10) === pid) ?? "";
    return { above: line.trim().split(/ +/, 3).slice(1).map(Number), startedWith: line };
  };
}

function listingOfPs(): string {
  const columns = ["pid", "ppid", "pgid", "command"].flatMap((name) => ["-o", `${name}=`]);
  try {
    return process.getBuiltinModule("node:child_process").execFileSync("/bin/ps", ["xeww", ...columns], {
      encoding: "utf8",
      maxBuffer: Number.POSITIVE_INFINITY,
      stdio: ["ignore", "pipe", "ignore"],
    });
  } catch {
    // Seatbelt does not let ps start, and there the Desk is read-only anyway.
    return "";
  }
}
