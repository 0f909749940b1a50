import { basename, dirname, join } from "node:path";
import { findProgram, isWithin } from "../base/paths.ts";
import {
  type CacheFolders,
  type CacheLinks,
  type CachePlan,
  downloadedTools,
  type Ecosystem,
  isNotFound,
  type ProjectFiles,
  systemInstall,
} from "./ecosystem.ts";
import { listsFolder, tomlTable } from "./toml-workspaces.ts";

// Cargo goes by times of change, so in a target folder that trees share, one tree's build passes for another's.
const TEST = "cargo test --target-dir target";
const ARCHIVES = "registry/cache/*/*";
const INSTALL_RUSTUP = "curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y && . ~/.cargo/env";

export const cargo: Ecosystem = {
  manifests: ["Cargo.toml"],

  async commands({ has, text }) {
    if (!has("Cargo.toml")) return undefined;

    const workspace = await tomlTable(await text("Cargo.toml"), "workspace");
    return {
      setup: [has("Cargo.lock") ? "cargo fetch --locked" : "cargo fetch"],
      // Beside a root package, Cargo would leave the other members out.
      check: [workspace && !workspace["default-members"] ? `${TEST} --workspace` : TEST],
      tools: ["cargo"],
    };
  },

  async memberChecks({ has, text }, path) {
    const workspace = await tomlTable(await text("Cargo.toml"), "workspace");
    // Cargo takes any package below a workspace for a member, unless it is excluded or a workspace itself.
    if (!workspace || !has(`${path}/Cargo.toml`)) return undefined;
    const excluded = [workspace.exclude ?? []].flat().flatMap((each) => [each, `${each}/**`]);
    if (listsFolder(excluded, path) && !listsFolder(workspace.members, path)) return undefined;
    if (await tomlTable(await text(`${path}/Cargo.toml`), "workspace")) return undefined;

    const tested = workspace["default-members"];
    return !tested || listsFolder(tested, path) ? [] : [TEST];
  },

  async lack(output, _project, env) {
    if (isNotFound("cargo", output)) return { cause: "Cargo is not installed.", remedy: INSTALL_RUSTUP };
    if (/rustup could not choose a version of/.test(output)) {
      return { cause: "rustup has no default toolchain.", remedy: "rustup default stable" };
    }

    const toolchain = /^error: (?:override )?toolchain '(\w[\w.-]*)' is not installed/m.exec(output)?.[1];
    if (toolchain) {
      return {
        cause: `Rust ${toolchain} is not installed.`,
        remedy: `rustup toolchain install ${toolchain}`,
      };
    }
    if (
      /requires rustc \d|feature `edition\d+` is required|lock file version `?\d+`? (requires|was found)/.test(
        output,
      )
    ) {
      const remedy = findProgram("rustup", env)
        ? "rustup update stable && rustup default stable"
        : INSTALL_RUSTUP;
      return { cause: "The project needs a newer Rust.", remedy };
    }
    if (/^error: linker `cc` not found/m.test(output)) {
      const remedy = systemInstall({ brew: "gcc", "apt-get": "build-essential", dnf: "gcc" }, env);
      return { cause: "Rust needs a C compiler to link with.", remedy };
    }
    const download =
      /^(error: | +)(failed to download|could not download|download of \S+ failed|failed to fetch into|no matching package named)/m;
    return download.test(output) ? { cause: "Cargo could not download what the project needs." } : undefined;
  },

  async setupInputs(command) {
    if (command !== "cargo fetch --locked") return undefined;
    return ["**/Cargo.toml", "Cargo.lock", ".cargo/**", "rust-toolchain", "rust-toolchain.toml"];
  },

  caches,
};

/** Does for any call of Cargo what `--target-dir` does for ours. Since Cargo 1.91, the build folder says what is fresh. */
export function withOwnCargoBuild(variables: Record<string, string>): Record<string, string> {
  const { CARGO_TARGET_DIR: _target, CARGO_BUILD_TARGET_DIR: _buildTarget, ...others } = variables;
  return { ...others, CARGO_BUILD_BUILD_DIR: "{workspace-root}/target" };
}

async function caches(
  folders: CacheFolders,
  projects: ProjectFiles[],
  env: NodeJS.ProcessEnv,
): Promise<CachePlan[]> {
  const { worktree, own, installs, downloads, home } = folders;
  const users = env.CARGO_HOME || join(home, ".cargo");
  const to = join(downloads, "cargo");
  // Cargo also reads the `.cargo` of each folder above, and would join the lists in the two copies.
  const isAbove = basename(users) === ".cargo" && isWithin(dirname(users), worktree);
  const settings = [...(isAbove ? [] : ["config", "config.toml"]), "credentials", "credentials.toml"];
  const links: CacheLinks[] = [{ from: users, to, entries: settings }];

  // Only archives are passed on, so each check unpacks sources of its own.
  if (downloads !== installs) {
    links.push({ from: join(installs, "cargo"), to, entries: [ARCHIVES, "registry/index/*", "git/db/*"] });
  }
  const locks = (await Promise.all(projects.map(({ text }) => text("Cargo.lock")))).join("\n");
  const locked = [...locks.matchAll(/^name = "(.+)"\r?\nversion = "(.+)"/gm)];
  const only = new Set(locked.map(([, name, version]) => `${name}-${version}.crate`));
  if (only.size > 0) links.push({ from: users, to, entries: [ARCHIVES], only });

  const rustup = { variable: "RUSTUP_HOME", users: env.RUSTUP_HOME || join(home, ".rustup") };
  return [
    { env: { CARGO_HOME: to, CARGO_INSTALL_ROOT: own }, links },
    downloadedTools(folders, { ...rustup, entries: ["settings.toml", "toolchains/*"] }),
  ];
}
