import { unlessBroken } from "../../store/read.ts";
import { loadFields } from "../../store/yaml/decode.ts";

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
  return quoted === text || unlessBroken(() => loadFields("project.yaml", text)) ? text : quoted;
}
