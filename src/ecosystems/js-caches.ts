import { join } from "node:path";
import { findProgram } from "../base/find-program.ts";
import type { CacheFolders, CachePlan, ProjectFiles } from "./ecosystem.ts";
import { packageManagerOf } from "./js-manager.ts";
import { downloadedTools } from "./tool-folders.ts";

export async function javascriptCaches(
  folders: CacheFolders,
  projects: ProjectFiles[],
  env: NodeJS.ProcessEnv,
): Promise<CachePlan[]> {
  const { downloads, own, home, usersCache } = folders;
  const managers = await Promise.all(projects.map(packageManagerOf));
  const mayUsePnpm = managers.some(({ tool }) => tool === "pnpm") || findProgram("pnpm", env);
  const tools = (variable: string, usual: string, ...entries: string[]): CachePlan =>
    downloadedTools(folders, { variable, users: env[variable] || usual, entries });

  const corepack = join(env.XDG_CACHE_HOME || join(home, ".cache"), "node/corepack");
  const pnpm = join(
    env.XDG_DATA_HOME || join(home, process.platform === "darwin" ? "Library" : ".local/share"),
    "pnpm",
  );
  const variables = {
    npm_config_cache: join(downloads, "npm"),
    npm_package_config_node_gyp_devdir: join(downloads, "node-gyp"),
    BUN_INSTALL_CACHE_DIR: join(downloads, "bun"),
    DENO_DIR: join(own, "deno"),
    YARN_GLOBAL_FOLDER: join(downloads, "yarn-global"),
    // For a later Yarn, this would also replace a cache that the project commits.
    ...(!managers.some(({ isBerry }) => isBerry) && { YARN_CACHE_FOLDER: join(downloads, "yarn") }),
    // npm warns of settings that it does not know.
    ...(mayUsePnpm && pnpmSettings(downloads)),
  };
  return [
    { env: variables },
    tools("COREPACK_HOME", corepack, "lastKnownGood.json", "v1/*/*"),
    tools("PNPM_HOME", pnpm, ".tools/*/*"),
    tools("PUPPETEER_CACHE_DIR", join(home, ".cache/puppeteer"), "*/*"),
    tools("CYPRESS_CACHE_FOLDER", join(usersCache, "Cypress"), "*/Cypress", "*/Cypress.app"),
    // With 0, the browsers are in node_modules.
    ...(env.PLAYWRIGHT_BROWSERS_PATH === "0"
      ? []
      : [tools("PLAYWRIGHT_BROWSERS_PATH", join(usersCache, "ms-playwright"), "*")]),
  ];
}

function pnpmSettings(downloads: string): Record<string, string> {
  const settings = {
    store_dir: join(downloads, "pnpm-store"),
    cache_dir: join(downloads, "pnpm-cache"),
    state_dir: join(downloads, "pnpm-state"),
    // Through a hard link, an edit in node_modules would change the store.
    package_import_method: "clone-or-copy",
  };
  // The prefix changed with pnpm 11.
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) => [
      [`npm_config_${name}`, value],
      [`pnpm_config_${name}`, value],
    ]),
  );
}
