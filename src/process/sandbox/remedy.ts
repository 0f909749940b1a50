import { existsSync } from "node:fs";
import { tryRead } from "../../store/files.ts";

export interface ProbeFailure {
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

export function thisSystem(env: NodeJS.ProcessEnv): System {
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
