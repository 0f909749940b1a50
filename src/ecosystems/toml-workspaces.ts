import { globMatcher } from "../base/glob.ts";
import type { ProjectFiles } from "./ecosystem.ts";
import { pathFrom } from "./shell-words.ts";

/** The table at `keys`. A broken file has none, and its own tool will say what is wrong. */
export async function tomlTable(
  text: string,
  ...keys: string[]
): Promise<Record<string, unknown> | undefined> {
  if (text === "") return undefined;

  const { parse, TomlError } = await import("smol-toml");
  try {
    let table: Record<string, unknown> | undefined = parse(text);
    for (const key of keys) table = table?.[key] as Record<string, unknown> | undefined;
    return table;
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}

/** Whether a workspace's list of folders and globs names `path`. */
export function listsFolder(list: unknown, path: string): boolean {
  return Array.isArray(list) && list.some((glob) => globMatcher(pathFrom(".", String(glob)))(path));
}

/** pytest at the top of a uv workspace collects the members' tests too. */
export async function uvMemberChecks({ text }: ProjectFiles, path: string): Promise<string[] | undefined> {
  const workspace = await tomlTable(await text("pyproject.toml"), "tool", "uv", "workspace");
  return listsFolder(workspace?.members, path) && !listsFolder(workspace?.exclude, path) ? [] : undefined;
}
