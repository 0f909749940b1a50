import { loadFields } from "../../store/decode.ts";
import { BrokenRecord } from "../../store/read.ts";

const BARE_VALUE =
  /((?:^|[{,])[ \t]*(?:address|branch|base|worktree):[ \t]+)((?:[\w.@/+-]|\{\w+\})+)(?=[ \t]*(?:[,}#]|$))/gm;

/**
 * People write a role as `{ address: driver.{name}@{project} }`, though YAML allows no bare brace inside
 * braces. This quotes such values, in a file that cannot be read as it is.
 */
export function quoteBareTemplates(text: string): string {
  const quoted = text.replace(BARE_VALUE, (whole, key: string, value: string) =>
    value.includes("{") ? `${key}'${value}'` : whole,
  );
  return quoted === text || isReadable(text) ? text : quoted;
}

function isReadable(text: string): boolean {
  try {
    loadFields("project.yaml", text);
    return true;
  } catch (error) {
    if (error instanceof BrokenRecord) return false;
    throw error;
  }
}
