import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { tryRead } from "../store/files.ts";
import {
  type CacheFolders,
  type CacheLinks,
  type CachePlan,
  type Ecosystem,
  isNotFound,
  type ProjectFiles,
  systemInstall,
} from "./ecosystem.ts";
import { goPrebuild } from "./go-prebuild.ts";
import { shellWord } from "./shell-text.ts";
import { pathFrom } from "./shell-words.ts";

const DOWNLOAD = "go mod download";
const DOWNLOADS = "go-modules/cache/download";
const DEFAULT_PROXY = "https://proxy.golang.org,direct";

export const go: Ecosystem = {
  manifests: ["go.mod", "go.work"],

  async commands(project) {
    const { has } = project;
    if (!has("go.mod", "go.work")) return undefined;

    // `./...` stops at the edge of a module, so each one of a workspace is named.
    const used = await usedModules(project);
    const modules = used.length > 0 ? used : ["."];
    const packages = modules.map((folder) => shellWord(folder === "." ? "./..." : `./${folder}/...`));
    const downloads =
      has(...modules.map((folder) => pathFrom(folder, "go.sum"))) && !has("vendor/modules.txt");
    return {
      setup: downloads ? [DOWNLOAD] : [],
      // Go would repeat an earlier result, though it does not see what a test's child processes read.
      check: [`go test -count=1 ${packages.join(" ")}`],
      tools: ["go"],
    };
  },

  memberChecks: async (workspace, path) => ((await usedModules(workspace)).includes(path) ? [] : undefined),

  async lack(output, _project, env) {
    if (isNotFound("go", output)) {
      const remedy = systemInstall({ brew: "go", "apt-get": "golang-go", dnf: "golang" }, env);
      return { cause: "Go is not installed.", remedy };
    }

    const version = /requires go >= (\d[\w.]*)/.exec(output)?.[1];
    if (version) {
      const remedy = "unset GOTOOLCHAIN; go env -w GOTOOLCHAIN=auto";
      return { cause: `The project needs Go ${version}, which Go may not download.`, remedy };
    }
    if (/^go: download go\d/m.test(output))
      return { cause: "Go could not download the project's toolchain." };
    if (/^cgo: C compiler .* not found/m.test(output)) {
      const remedy = systemInstall({ brew: "gcc", "apt-get": "build-essential", dnf: "gcc" }, env);
      return { cause: "cgo needs a C compiler.", remedy };
    }
    const download =
      /^(go: |\S+\.go:\d+:\d+: )(\S+@v\S+: )?(module lookup disabled|Get "|reading \w+:\/\/|invalid version: git |verifying )/m;
    return download.test(output)
      ? { cause: "Go could not download a module that the project needs." }
      : undefined;
  },

  setupInputs: async (command) =>
    command === DOWNLOAD
      ? ["**/go.mod", "**/go.sum", "go.work", "go.work.sum", "vendor/modules.txt"]
      : undefined,

  prebuild: goPrebuild,
  caches,
};

async function caches(
  { own, installs, downloads, steady, prebuilt, home, isAgent }: CacheFolders,
  _projects: ProjectFiles[],
  env: NodeJS.ProcessEnv,
): Promise<CachePlan[]> {
  const setting = goSettings(home, env);
  const usersPath = setting("GOPATH")?.split(delimiter)[0] || join(home, "go");
  const usersModules = join(setting("GOMODCACHE") || join(usersPath, "pkg/mod"), "cache/download");
  const proxies = `${pathToFileURL(usersModules).href},${setting("GOPROXY") || DEFAULT_PROXY}`;
  // Go makes its modules read-only, which would hinder the removal of a worktree.
  const flags = ["-count=1", ...(downloads === own ? ["-modcacherw"] : []), setting("GOFLAGS") ?? ""];
  const variables = {
    GOCACHE: join(downloads, "go-build"),
    // Go compiles a module again when it lies at another path.
    GOMODCACHE: join(steady ?? downloads, "go-modules"),
    GOPATH: own,
    GOBIN: join(own, "bin"),
    GOFLAGS: flags.join(" ").trim(),
    // The user's downloads come first, but not for an agent, whom they would give an old `@latest`.
    ...(existsSync(usersModules) && !isAgent && { GOPROXY: proxies }),
  };
  if (downloads === installs) return [{ env: variables }];

  const seed = (from: string, folder: string, wanted: RegExp): CacheLinks => ({
    from: join(from, folder),
    to: join(own, folder),
    entries: ["**"],
    only: (path) => wanted.test(path),
  });
  // Without its .ziphash, Go verifies an archive against go.sum. It never verifies what is unpacked or compiled.
  const archives = seed(installs, DOWNLOADS, /^sumdb$|\/@v\/.+\.(zip|mod|info)$/);
  if (!prebuilt) return [{ env: variables, links: [archives] }];

  if (!steady) return [{ env: variables, links: [seed(prebuilt, "go-build", /-[ad]$/), archives] }];

  const verified = seed(prebuilt, DOWNLOADS, /\/@v\/.+\.(zip|mod|info|ziphash|partial)$/);
  // `go mod verify` refuses a module's folder that is a link.
  const modules = seed(prebuilt, "go-modules", /[^/]@/);
  // On a disk, thousands of links take longer to make and remove than a small project's tests take.
  const inMemory = { from: join(prebuilt, "go-build"), to: join(steady, "go-build") };
  return [
    { env: { ...variables, GOCACHE: inMemory.to }, links: [verified, archives], mounts: [modules], inMemory },
  ];
}

/** The folders inside the project that go.work uses. */
async function usedModules({ text }: ProjectFiles): Promise<string[]> {
  const work = (await text("go.work")).replace(/\/\/.*/g, "");
  return [...work.matchAll(/^[ \t]*use\b[ \t]*(?:\(([^()]*)\)|(.+))/gm)]
    .flatMap(([, block, line]) => (block ?? line ?? "").match(/"[^"\n]*"|`[^`]*`|\S+/g) ?? [])
    .map((path) => pathFrom(".", path.replace(/^["`]|["`]$/g, "")))
    .filter((folder) => !/^(\/|\.\.(\/|$))/.test(folder));
}

/** A variable, or else what `go env -w` has saved. */
function goSettings(home: string, env: NodeJS.ProcessEnv): (name: string) => string | undefined {
  const folder =
    process.platform === "darwin"
      ? join(home, "Library/Application Support")
      : env.XDG_CONFIG_HOME || join(home, ".config");
  const saved = env.GOENV === "off" ? "" : (tryRead(env.GOENV || join(folder, "go/env")) ?? "");
  return (name) => env[name] || new RegExp(`^${name}=(.*)`, "m").exec(saved)?.[1];
}
