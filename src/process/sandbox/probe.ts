import { execFile } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../base/refusal.ts";
import { tryRead } from "../../store/files.ts";
import { makeScratchFolder } from "../../store/scratch.ts";
import { confineWith } from "./command.ts";
import { rulesFor } from "./rules.ts";

const DEADLINE_MS = 30_000;
const WRITE_BOTH = 'echo > "$1"; echo > "$2"; exit 0';

export interface SandboxFault {
  message: string;
  remedy: string;
}

/** By PATH, and for this process only: a proof kept on disk would outlast a change to the system. */
const probes = new Map<string | undefined, Promise<ProbeFailure | undefined>>();

/** Why jobs cannot be confined here. Undefined once a real sandbox has been seen to stop a write. */
export async function findSandboxFault(env: NodeJS.ProcessEnv): Promise<SandboxFault | undefined> {
  const probing = probes.get(env.PATH) ?? probe(env);
  probes.set(env.PATH, probing);
  const failure = await probing;
  if (!failure) return undefined;

  // The remedy may be applied while this process lives.
  probes.delete(env.PATH);
  return { message: describe(failure), remedy: remedyFor(failure, thisSystem(env)) };
}

export function noSandbox({ message, remedy }: SandboxFault): Refusal {
  const without = "To run jobs with all your rights instead, set DESKMOOT_SANDBOX=off.";
  return new Refusal("no-sandbox", message, { hint: `${remedy}\n${without}` });
}

async function probe(env: NodeJS.ProcessEnv): Promise<ProbeFailure | undefined> {
  const folder = realpathSync(makeScratchFolder());
  try {
    const granted = join(folder, "granted");
    mkdirSync(granted);
    const [inside, outside] = [join(granted, "file"), join(folder, "file")];
    const argv = ["/bin/sh", "-c", WRITE_BOTH, "sh", inside, outside];
    const [program = "", ...args] = confineWith(rulesFor("write", [granted]), argv);

    const { isMissing, said } = await run(program, args, env);
    if (isMissing) return { kind: "missing", program, said };
    if (existsSync(outside)) return { kind: "leaks", program, said };
    return existsSync(inside) ? undefined : { kind: "fails", program, said };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function run(
  program: string,
  args: string[],
  { PATH }: NodeJS.ProcessEnv,
): Promise<{ isMissing: boolean; said: string }> {
  return new Promise((resolve) => {
    execFile(program, args, { cwd: "/", env: { PATH }, timeout: DEADLINE_MS }, (error, _stdout, stderr) =>
      resolve({ isMissing: error?.code === "ENOENT", said: stderr.trim().split("\n")[0] ?? "" }),
    );
  });
}

function describe({ kind, program, said }: ProbeFailure): string {
  const cause = {
    missing: `${program} is not installed, or is not on PATH.`,
    leaks: `${program} let a trial program write outside its folder.`,
    fails: said ? `it failed with "${said}".` : `${program} did not run a trial program.`,
  }[kind];
  return `No sandbox for jobs can start on this machine: ${cause}`;
}

interface ProbeFailure {
  kind: "missing" | "fails" | "leaks";
  program: string;
  /** The first line of its complaint. */
  said: string;
}

interface System {
  platform: string;
  /** The text of os-release(5). */
  release: string;
  isContainer: boolean;
  sysctl(name: string): string | undefined;
}

/** By the `ID` or `ID_LIKE` of os-release(5). */
const INSTALLERS: Record<string, string> = {
  debian: "sudo apt-get install bubblewrap",
  ubuntu: "sudo apt-get install bubblewrap",
  fedora: "sudo dnf install bubblewrap",
  rhel: "sudo dnf install bubblewrap",
  arch: "sudo pacman -S bubblewrap",
  alpine: "sudo apk add bubblewrap",
  suse: "sudo zypper install bubblewrap",
  gentoo: "sudo emerge sys-apps/bubblewrap",
  void: "sudo xbps-install bubblewrap",
  nixos: "nix-env -iA nixos.bubblewrap",
};

const APPARMOR = `AppArmor withholds user namespaces, as it does from Ubuntu 24.04 on. Allow them for bubblewrap alone:
  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser --replace /etc/apparmor.d/bwrap`;

const CONTAINER = `This container withholds what bubblewrap needs. Start it with these options:
  Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
  Podman: --security-opt unmask=ALL --security-opt label=disable`;

const NESTED =
  "Sandboxes do not nest. Start Deskmoot from a plain terminal, outside any agent's or app's sandbox.";

/** Each forbids user namespaces at 0, and allows them at this value. */
const NAMESPACE_SETTINGS = { "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15_000 };

function thisSystem(env: NodeJS.ProcessEnv): System {
  return {
    platform: process.platform,
    release: tryRead("/etc/os-release") ?? tryRead("/usr/lib/os-release") ?? "",
    isContainer:
      Boolean(env.container || env.KUBERNETES_SERVICE_HOST) ||
      ["/.dockerenv", "/run/.containerenv"].some(existsSync),
    sysctl: (name) => tryRead(`/proc/sys/${name.replaceAll(".", "/")}`)?.trim(),
  };
}

/** What makes the sandbox work on this system. */
export function remedyFor({ kind, program }: ProbeFailure, system: System): string {
  if (system.platform === "darwin") return kind === "fails" ? NESTED : `Restore macOS's own ${program}.`;
  if (system.platform !== "linux") return "Use Linux or macOS. On Windows, use WSL 2.";

  const install = installerOf(system.release);
  if (kind === "leaks") return `Take that ${program} off PATH, and use the real bubblewrap: ${install}`;

  const restriction = restrictionOf(system);
  if (kind === "missing") {
    return `Install bubblewrap: ${install}${restriction ? `\nIf it then fails: ${restriction}` : ""}`;
  }
  return restriction ?? `Bubblewrap needs a kernel with user namespaces, which WSL 1 lacks. ${NESTED}`;
}

function installerOf(release: string): string {
  const idsOf = (field: string): string[] =>
    new RegExp(`^${field}=(.*)`, "m").exec(release)?.[1]?.match(/[\w.-]+/g) ?? [];
  const known = [...idsOf("ID"), ...idsOf("ID_LIKE")].map((id) => INSTALLERS[id]).find(Boolean);
  return known ?? "its package is called bubblewrap in most distributions.";
}

function restrictionOf({ isContainer, sysctl }: System): string | undefined {
  const hasAppArmor = sysctl("kernel.apparmor_restrict_unprivileged_userns") === "1";
  if (isContainer) {
    const onHost = "\nOn its host, also: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0";
    return CONTAINER + (hasAppArmor ? onHost : "");
  }

  const closed = Object.entries(NAMESPACE_SETTINGS).find(([name]) => sysctl(name) === "0");
  if (!closed) return hasAppArmor ? APPARMOR : undefined;
  return `User namespaces are turned off. Turn them on:
  echo ${closed.join("=")} | sudo tee /etc/sysctl.d/60-user-namespaces.conf
  sudo sysctl --system`;
}
