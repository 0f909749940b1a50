import { join } from "node:path";
import type { CacheFolders, CachePlan } from "./ecosystem.ts";

interface ToolFolder {
  /** Tells the tool where its folder is. */
  variable: string;
  /** The user's own folder. */
  users: string;
  /** The settings and the installed versions in it. */
  entries: string[];
}

/** For a folder in which a tool keeps toolchains or browsers: a job finds what the user or a setup has installed, and can add more. */
export function downloadedTools(
  { installs, downloads }: CacheFolders,
  { variable, users, entries }: ToolFolder,
): CachePlan {
  const name = variable.toLowerCase();
  const to = join(downloads, name);
  const sources = downloads === installs ? [users] : [users, join(installs, name)];
  return { env: { [variable]: to }, links: sources.map((from) => ({ from, to, entries })) };
}
