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
