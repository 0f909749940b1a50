import type { ProjectFiles } from "./ecosystem.ts";
import { listsFolder, tomlTable } from "./toml-workspaces.ts";

/** pytest at the top of a uv workspace collects the members' tests too. */
export async function uvMemberChecks({ text }: ProjectFiles, path: string): Promise<string[] | undefined> {
  const workspace = await tomlTable(await text("pyproject.toml"), "tool", "uv", "workspace");
  return listsFolder(workspace?.members, path) && !listsFolder(workspace?.exclude, path) ? [] : undefined;
}
