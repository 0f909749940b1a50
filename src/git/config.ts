import type { Settings } from "./call-settings.ts";
import { askGit, type GitOptions, parseSettings } from "./git.ts";

/** The settings whose names match, in Git's order, so that the last of a name wins. */
export async function readConfig(
  cwd: string,
  pattern: string,
  { file, env }: { file?: string; env?: GitOptions["env"] } = {},
): Promise<Settings> {
  const source = file ? ["--file", file] : [];
  const listing = (await askGit(cwd, ["config", ...source, "-z", "--get-regexp", pattern], { env })) ?? "";

  return parseSettings(listing);
}

export function isOn(value: string | undefined): boolean {
  return value !== undefined && !/^(false|no|off|0|)$/i.test(value);
}
