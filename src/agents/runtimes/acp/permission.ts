import { relative, resolve } from "node:path";
import type { PermissionOption, RequestPermissionOutcome, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { quote } from "shell-quote";
import * as v from "valibot";
import type { Mode } from "../../adapter.ts";
import { isAllowedCommand } from "./allowed-command.ts";

export interface Rights {
  mode: Mode;
  allow: string[];
  /** The job's folder, with no symbolic link in its path. */
  folder: string;
  /** Where an absolute path really leads; nothing if that cannot be told. */
  locate(path: string): string | undefined;
}

/** The protocol leaves a tool's input to the agent, so these are the names in common use. */
const PATH_PARAMETER = /^(?:\w*path|file|cwd|workdir|dir|directory|source|destination)$/i;
const Command = v.object({ command: v.union([v.string(), v.array(v.string())]) });
const SHELL_CALL = /^(?:\/usr)?(?:\/bin\/)?(?:ba|z)?sh -l?c$/;

/** Below `full`, whatever a request does not show to be within the job's rights is refused. */
export function permits(call: ToolCallUpdate, rights: Rights): boolean {
  if (rights.mode === "full") return true;

  const places = pathsOf(call).map((path) => placeInFolder(path, rights));
  if (!places.every((place) => place !== undefined)) return false;

  switch (call.kind) {
    case "read":
    case "search":
      return true;
    case "edit":
    case "delete":
    case "move":
      return rights.mode === "edit" && places.length > 0 && places.every(isEditable);
    case "execute":
      return rights.mode === "edit" && isAllowedCommand(commandOf(call) ?? "", rights.allow);
    default:
      return false;
  }
}

/** Never "always" below `full`: the agent would stop asking, and might save that for later jobs. */
export function permissionOutcome(
  permitted: boolean,
  options: PermissionOption[],
  mode: Mode,
): RequestPermissionOutcome {
  const allowing = mode === "full" ? ["allow_once", "allow_always"] : ["allow_once"];
  const kinds = permitted ? allowing : ["reject_once"];
  const [option] = kinds.flatMap((kind) => options.filter((offered) => offered.kind === kind));
  return option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" };
}

/** The title stands for the command only where the agent shows no input, as Gemini CLI does. */
export function commandOf({ rawInput, title }: ToolCallUpdate): string | undefined {
  if (rawInput === undefined || rawInput === null) return title ?? undefined;
  if (!v.is(Command, rawInput)) return undefined;

  const { command } = rawInput;
  if (typeof command === "string") return command;
  return command.length === 3 && SHELL_CALL.test(`${command[0]} ${command[1]}`) ? command[2] : quote(command);
}

export function pathsOf({ locations, content, rawInput }: ToolCallUpdate): string[] {
  const parameters = Object.entries(rawInput ?? {}).filter(([name]) => PATH_PARAMETER.test(name));
  return [
    ...(locations ?? []).map(({ path }) => path),
    ...(content ?? []).flatMap((part) => (part.type === "diff" ? part.path : [])),
    ...parameters.flatMap(([, value]) => (typeof value === "string" ? value : [])),
  ];
}

/** The names that lead from the folder to the path, if it lies inside. */
function placeInFolder(path: string, { folder, locate }: Rights): string[] | undefined {
  // Programs differ on where these lead: `~` may be home, and `..` may follow a link.
  if (path.startsWith("~") || path.split("/").includes("..")) return undefined;

  const real = locate(resolve(folder, path));
  if (real === undefined) return undefined;
  const names = relative(folder, real).split("/").filter(Boolean);
  return names[0] === ".." ? undefined : names;
}

function isEditable(names: string[]): boolean {
  return names.length > 0 && !names.some((name) => name.toLowerCase() === ".git");
}
