import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { findProgram, isWithin } from "../base/paths.ts";
import { unlessSystemError } from "../base/refusal.ts";
import { tryStat } from "../store/files.ts";
import {
  type CacheFolders,
  type CacheLinks,
  type CachePlan,
  downloadedTools,
  type Ecosystem,
  isNotFound,
  type Prebuild,
  type ProjectFiles,
  systemInstall,
} from "./ecosystem.ts";
import { foldersAbove } from "./project-files.ts";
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

  prebuild,
  caches,
};

/** Does for any call of Cargo what `--target-dir` does for ours. Since Cargo 1.91, the build folder says what is fresh. */
export function withOwnCargoBuild(variables: Record<string, string>): Record<string, string> {
  const { CARGO_TARGET_DIR: _target, CARGO_BUILD_TARGET_DIR: _buildTarget, ...others } = variables;
  return { ...others, CARGO_BUILD_BUILD_DIR: "{workspace-root}/target" };
}

const PLAIN_CALL = /^cargo( \+[\w.-]+)? (test|nextest|build|check|clippy|doc|fmt)( [\w=,./-]+)*$/;
const SETTINGS = ["rust-toolchain", "rust-toolchain.toml", ".cargo/config", ".cargo/config.toml"];
/** With these, a dependency is read from the repository's files, or is led to them. */
const LEADS_HERE = /\b(relative|directory|local-registry|paths|include)["']?\s*=/;
const USUAL_TARGET = /(^|\/)((build|src\/(lib|main))|(src\/bin|tests|benches|examples)\/[^/]+(\/main)?)\.rs$/;

// Cargo notes each variable that a crate reads. No check has this one, so whatever was built from a stub is built
// again, and a stub that is run by mistake fails.
const STUB = `#![allow(warnings)]
const _: &str = env!("DESKMOOT_STUB");
fn main() { std::env::var("DESKMOOT_STUB").unwrap(); }
`;

// A commit that drops a program must not find its stub. So only what was built of the dependencies stays.
// Nor does the output of a build script that says it reads the repository, since it saw only the manifests.
const DROP_STUBS = `find "$built" -type d -name .fingerprint -prune | while IFS= read -r found; do (
  cd "$found/.." || exit
  for list in $(grep -ls env-dep:DESKMOOT_STUB deps/*.d build/*/*.d); do
    name=$(basename "$list" .d)
    case $list in deps/*) rm -rf deps/"$name"* deps/lib"$name"* ;; *) rm -rf "$(dirname "$list")" ;; esac
  done
  for output in $(grep -lsF "rerun-if-changed=$built" build/*/output); do rm -rf "$(dirname "$output")"; done
  rm -rf ../doc ../tmp ../nextest incremental examples
  find . -maxdepth 1 ! -type d -delete
) done`;

async function prebuild(
  check: string,
  repository: () => Promise<ProjectFiles>,
): Promise<Prebuild | undefined> {
  const steps = check.split("&&").map((step) => step.trim());
  const isPlain = steps.every((step) => PLAIN_CALL.test(step) || /^cd [\w./-]+$/.test(step));
  // Only mounts give each check the same paths.
  if (!isPlain || !check.includes("cargo ") || process.platform !== "linux") return undefined;

  const { paths, text } = await repository();
  const packages = paths.filter((path) => basename(path) === "Cargo.toml").map(posix.dirname);
  // Settings are looked for on disk, as `copy` or `setup` may have brought them.
  const folders = new Set(packages.flatMap((folder) => [folder, ...foldersAbove(folder)]));
  const settings = [...folders].flatMap((folder) => SETTINGS.map((name) => posix.join(folder, name)));
  // Some dependencies find the workspace from their build folder, and read a file such as cfg.toml there.
  const manifests = paths.filter((path) => path.endsWith(".toml") && packages.includes(posix.dirname(path)));
  const locks = packages.map((folder) => posix.join(folder, "Cargo.lock"));
  const texts = await Promise.all(
    [...manifests, ...settings, ...locks].map(async (path) => [path, await text(path)] as const),
  );
  const inputs = Object.fromEntries(texts.filter(([, content]) => content !== ""));

  const hasDependencies = locks.some((lock) => /^source = /m.test(inputs[lock] ?? ""));
  const leadsHere = settings.some((path) => LEADS_HERE.test(inputs[path] ?? ""));
  if (!hasDependencies || leadsHere) return undefined;

  const declared = new Set(
    packages.flatMap((folder) => {
      const quoted = (inputs[posix.join(folder, "Cargo.toml")] ?? "").match(/[^"'\n]+\.rs(?=["'])/g) ?? [];
      return quoted.map((path) => posix.join(folder, path));
    }),
  );
  const targets = paths.filter((path) => USUAL_TARGET.test(path) || declared.has(path));
  return {
    inputs,
    variables:
      /^(PATH|CARGO.*|RUST.*|(.*_)?(CC|CXX|AR|LD|PKG_CONFIG)(_.*)?|.*FLAGS.*|.*_(LIB_DIR|INCLUDE_DIR|STATIC)|OPENSSL_.*|(LD_)?LIBRARY_PATH|CPATH|.*_INCLUDE_PATH|CMAKE_PREFIX_PATH|LIBCLANG_PATH|PROTOC)$/,
    days: 1,
    stubs: async () => Object.fromEntries(targets.map((path) => [path, STUB])),
    command: `export DESKMOOT_STUB=1; ${steps.join("; ")}; ${DROP_STUBS}`,
    seeded: ["cargo"],
    outputs: packages.map((folder) => posix.join(folder, "target")),
  };
}

async function caches(
  folders: CacheFolders,
  projects: ProjectFiles[],
  env: NodeJS.ProcessEnv,
): Promise<CachePlan[]> {
  const { worktree, own, installs, downloads, steady, prebuilt, home } = folders;
  const users = env.CARGO_HOME || join(home, ".cargo");
  const to = join(downloads, "cargo");
  // Cargo also reads the `.cargo` of each folder above, and would join the lists in the two copies.
  const isAbove = basename(users) === ".cargo" && isWithin(dirname(users), worktree);
  const settings = [...(isAbove ? [] : ["config", "config.toml"]), "credentials", "credentials.toml"];
  const links: CacheLinks[] = [{ from: users, to, entries: settings }];

  const sums = checksums((await Promise.all(projects.map(({ text }) => text("Cargo.lock")))).join("\n"));
  // Only archives are passed on, so no check gets sources that a setup has changed.
  if (downloads !== installs) {
    const from = join(installs, "cargo");
    const isUnpacked = (path: string): boolean =>
      prebuilt !== undefined &&
      existsSync(join(prebuilt, "cargo", path.replace("/cache/", "/src/").replace(/\.crate$/, "/.cargo-ok")));
    const only = (path: string): boolean => isUnpacked(path) || isIntact(join(from, path), sums);
    links.push(
      { from, to, entries: [ARCHIVES], only },
      { from, to, entries: ["registry/index/*", "git/db/*"] },
    );
  }
  if (prebuilt) links.push({ from: join(prebuilt, "cargo"), to, entries: ["registry/src/*/*"] });
  if (sums.size > 0)
    links.push({ from: users, to, entries: [ARCHIVES], only: (path) => sums.has(basename(path)) });

  const rustup = { variable: "RUSTUP_HOME", users: env.RUSTUP_HOME || join(home, ".rustup") };
  // Cargo builds a crate again when its sources lie at another path, so each check sees its own at the same one.
  const variables = { CARGO_HOME: steady ? join(steady, "cargo") : to, CARGO_INSTALL_ROOT: own };
  // A check's tree is built once, so what the compiler would save for a next build only costs time.
  const once = downloads === own && !env.CARGO_INCREMENTAL && { CARGO_INCREMENTAL: "0" };
  return [
    { env: { ...variables, ...once }, links },
    downloadedTools(folders, { ...rustup, entries: ["settings.toml", "toolchains/*"] }),
  ];
}

/** By the names of the archives. */
function checksums(lock: string): Map<string, string> {
  const locked = lock.matchAll(/^name = "(.+)"\r?\nversion = "(.+)"\r?\nsource = .+\r?\nchecksum = "(.+)"/gm);
  return new Map([...locked].map(([, name, version, sum = ""]) => [`${name}-${version}.crate`, sum]));
}

/** Cargo verifies an archive only as it downloads it, and an install script may have changed it since. */
function isIntact(archive: string, sums: Map<string, string>): boolean {
  const sum = sums.get(basename(archive));
  if (sum === undefined) return true;
  const bytes = tryStat(archive)?.isFile() ? unlessSystemError(() => readFileSync(archive)) : undefined;
  return bytes !== undefined && createHash("sha256").update(bytes).digest("hex") === sum;
}
