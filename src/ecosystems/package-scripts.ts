import { load } from "js-yaml";

/** The fields of a package.json or composer.json. A missing or broken one has none. */
export function fieldsOf(manifest: string | undefined): Record<string, unknown> {
  try {
    return { ...JSON.parse(manifest?.trim() ?? "") };
  } catch {
    return {};
  }
}

export function scriptsOf(manifest: string | undefined): Map<string, string> {
  const scripts = Object.entries(fieldsOf(manifest).scripts ?? {});
  // Composer allows a list of commands.
  return new Map(scripts.map(([name, script]) => [name, [script].flat().join("\n")]));
}

/** The files that list a workspace's packages, and how to read their globs. */
export const MEMBER_LISTS: Record<string, (text: string | undefined) => string[]> = {
  "package.json": (text) => globsIn(fieldsOf(text).workspaces),
  "pnpm-workspace.yaml": (text) => {
    try {
      return globsIn(load(text ?? ""));
    } catch {
      return [];
    }
  },
};

function globsIn(value: unknown): string[] {
  const list = (value as { packages?: unknown } | undefined)?.packages ?? value;
  return Array.isArray(list) ? list.map(String) : [];
}
