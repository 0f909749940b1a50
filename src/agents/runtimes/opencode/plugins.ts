import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import stripJsonComments from "strip-json-comments";
import { Refusal } from "../../../base/refusal.ts";

const PLUGIN_FOLDERS = [".opencode/plugin", ".opencode/plugins"];
const FOLDER_CONFIG_FILES = [
  "opencode.json",
  "opencode.jsonc",
  ".opencode/opencode.json",
  ".opencode/opencode.jsonc",
];

/**
 * OpenCode runs a folder's plugins as it starts, whatever its permissions say. Neither --pure nor
 * OPENCODE_DISABLE_PROJECT_CONFIG prevents that, and the last agent in the folder may have written them.
 */
export function refuseFolderPlugins(cwd: string): void {
  const source =
    PLUGIN_FOLDERS.find((folder) => holdsScripts(join(cwd, folder))) ??
    FOLDER_CONFIG_FILES.find((file) => namesPlugins(join(cwd, file)));
  if (source === undefined) return;

  throw new Refusal(
    "folder-plugins",
    `OpenCode would run the plugins in ${source} outside its permissions.`,
    {
      hint: "Use another agent with --agent or --reviewer, or move the plugins to ~/.config/opencode.",
    },
  );
}

function holdsScripts(folder: string): boolean {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return false;
  return readdirSync(folder).some((name) => /\.[jt]s$/.test(name));
}

function namesPlugins(file: string): boolean {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  // Trimming also drops a byte order mark.
  const text = readFileSync(file, "utf8").trim();
  try {
    const config = JSON.parse(stripJsonComments(text, { trailingCommas: true }));
    return config.plugin?.length > 0 || config.plugins?.length > 0;
  } catch {
    // OpenCode's own parser may make more of it.
    return text.includes("plugin");
  }
}
