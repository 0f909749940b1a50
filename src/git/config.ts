import { askGit, type GitOptions } from "./git.ts";

/** The settings whose names match, in Git's order, so that the last of a name wins. */
export async function readConfig(
  cwd: string,
  pattern: string,
  { file, env }: { file?: string; env?: GitOptions["env"] } = {},
): Promise<[name: string, value: string][]> {
  const source = file ? ["--file", file] : [];
  const listing = (await askGit(cwd, ["config", ...source, "-z", "--get-regexp", pattern], { env })) ?? "";

  return listing
    .split("\0")
    .slice(0, -1)
    .map((entry) => {
      const end = entry.indexOf("\n");
      return end < 0 ? [entry, "true"] : [entry.slice(0, end), entry.slice(end + 1)];
    });
}

export function isOn(value: string | undefined): boolean {
  return value !== undefined && !/^(false|no|off|0|)$/i.test(value);
}
