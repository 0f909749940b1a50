import * as v from "valibot";
import { brief } from "./events.ts";

const text = v.optional(v.string());

/** The parameters, under each runtime's names, that say what a tool works on. A model may send anything. */
export const ToolInput = v.fallback(
  v.object({ command: text, pattern: text, path: text, file_path: text, filePath: text }),
  {},
);
export type ToolInput = v.InferOutput<typeof ToolInput>;

const VERBS: [tool: RegExp, verb: string][] = [
  [/^(?:bash|run_shell_command)$/, "running"],
  [/^(?:edit|write|write_file|replace)$/, "editing"],
  [/^(?:read|read_file)$/, "reading"],
  [/^(?:grep|grep_search|glob|find)$/, "searching for"],
];

/** A few words for a tool call: `editing src/retry.js`. */
export function toolActivity(tool: string, input: ToolInput): string {
  const verb = VERBS.find(([names]) => names.test(tool))?.[1];
  const subject = subjectOf(input);
  return brief(verb && subject ? `${verb} ${subject}` : `using ${tool}`);
}

/** A refused call as a person would name it: the command, or the tool and its file. */
export function toolCall(tool: string, input: ToolInput): string {
  return brief(input.command ?? `${tool} ${subjectOf(input) ?? ""}`);
}

function subjectOf(input: ToolInput): string | undefined {
  return input.command ?? input.pattern ?? input.path ?? input.file_path ?? input.filePath;
}
