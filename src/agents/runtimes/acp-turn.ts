import { isAbsolute, relative, resolve } from "node:path";
import type {
  PermissionOption,
  RequestPermissionOutcome,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import * as v from "valibot";
import { commandLine } from "../../base/shell-word.ts";
import type { Mode } from "../adapter.ts";
import { simpleCommands } from "../arguments.ts";
import { brief } from "../transcript.ts";

const count = v.optional(v.number());

/** What the bridge prints, one a line. */
export const BridgeEvent = v.variant("type", [
  /** `id` is absent if the agent cannot load the session again. */
  v.object({ type: v.literal("session"), id: v.optional(v.string()) }),
  v.object({ type: v.literal("thought") }),
  v.object({ type: v.literal("text"), text: v.string() }),
  v.object({
    type: v.literal("tool"),
    id: v.string(),
    activity: v.string(),
    command: v.optional(v.string()),
    edits: v.optional(v.array(v.string())),
  }),
  v.object({
    type: v.literal("tool_end"),
    id: v.string(),
    output: v.optional(v.string()),
    failed: v.optional(v.boolean()),
  }),
  v.object({ type: v.literal("denied"), what: v.string() }),
  v.object({
    type: v.literal("usage"),
    usage: v.object({ input_tokens: count, output_tokens: count, cost_usd: count }),
  }),
  v.object({ type: v.literal("stop"), reason: v.string() }),
  /** `code` is that of the agent's JSON-RPC error, and `during` the step that failed. */
  v.object({
    type: v.literal("failed"),
    during: v.picklist(["start", "load", "prompt"]),
    code: v.optional(v.number()),
    message: v.string(),
  }),
]);
export type BridgeEvent = v.InferOutput<typeof BridgeEvent>;
export type Emit = (event: BridgeEvent) => void;

const VERBS: Record<string, string> = { execute: "running", edit: "editing", read: "reading" };

/** Our side of one prompt: it passes on what the agent does, and answers what the agent asks. */
export class AcpTurn {
  /** Until the prompt is sent, updates only replay the history of a loaded session. */
  begun = false;
  cancelled = false;
  private messageId: string | undefined;
  private readonly openCalls = new Map<string, ToolCallUpdate>();
  private readonly rights: Rights;
  private readonly emit: Emit;

  constructor(rights: Rights, emit: Emit) {
    this.rights = rights;
    this.emit = emit;
  }

  hear(update: SessionUpdate): void {
    if (!this.begun) return;

    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.content.type === "text") this.say(update.content.text, update.messageId);
        break;
      case "agent_thought_chunk":
        this.emit({ type: "thought" });
        break;
      case "tool_call":
        this.follow(update);
        break;
      case "tool_call_update":
        if (this.openCalls.has(update.toolCallId)) this.follow(update);
        break;
      case "usage_update":
        if (update.cost?.currency === "USD")
          this.emit({ type: "usage", usage: { cost_usd: update.cost.amount } });
    }
  }

  answer({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    if (this.cancelled) return { outcome: { outcome: "cancelled" } };

    const call = this.follow(toolCall);
    const permitted = permits(call, this.rights);
    const outcome = permissionOutcome(permitted, options, this.rights.mode);
    if (!permitted || outcome.outcome === "cancelled") {
      const what =
        call.kind === "execute" ? this.subjectOf(call) : `${call.kind ?? "tool"} ${this.subjectOf(call)}`;
      this.emit({ type: "denied", what: brief(what) });
      this.end(call.toolCallId, { failed: true });
    }
    return { outcome };
  }

  /** A new id begins a new message, whose first line must not run on from the last one's. */
  private say(text: string, messageId: string | null | undefined): void {
    const isNew = messageId && this.messageId && messageId !== this.messageId;
    this.messageId = messageId ?? this.messageId;
    this.emit({ type: "text", text: isNew ? `\n\n${text}` : text });
  }

  /** Gives all that is known of the call, since an update names only the fields that changed. */
  private follow(update: ToolCallUpdate): ToolCallUpdate {
    const id = update.toolCallId;
    const known = this.openCalls.get(id);
    const changes = Object.entries(update).filter(([, value]) => value !== undefined && value !== null);
    const call: ToolCallUpdate = { ...known, ...Object.fromEntries(changes), toolCallId: id };
    this.openCalls.set(id, call);

    const activity = brief(`${VERBS[call.kind ?? ""] ?? "using"} ${this.subjectOf(call)}`);
    const command = call.kind === "execute" ? commandOf(call) : undefined;
    const edits = ["edit", "delete", "move"].includes(call.kind ?? "")
      ? [...new Set(pathsOf(call))]
      : undefined;
    this.emit({ type: "tool", id, activity, command, edits });
    if (call.status === "completed" || call.status === "failed") {
      this.end(id, { output: outputOf(call), failed: call.status === "failed" });
    }
    return call;
  }

  private end(id: string, result: { output?: string; failed: boolean }): void {
    this.openCalls.delete(id);
    this.emit({ type: "tool_end", id, ...result });
  }

  private subjectOf(call: ToolCallUpdate): string {
    if (call.kind === "execute") return commandOf(call) ?? call.title ?? "a command";

    const [path = call.title ?? "with no name"] = pathsOf(call);
    const inside = `${this.rights.folder}/`;
    return path.startsWith(inside) ? path.slice(inside.length) : path;
  }
}

interface Rights {
  mode: Mode;
  allow: string[];
  /** The job's folder, with no symbolic link in its path. */
  folder: string;
  /** A further folder that it may read, likewise. */
  attached?: { folder: string };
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

  const isAttached = (path: string): boolean =>
    rights.attached !== undefined &&
    isAbsolute(path) &&
    placeInFolder(path, { ...rights, ...rights.attached }) !== undefined;
  const paths = pathsOf(call).filter((path) => call.kind !== "read" || !isAttached(path));
  const places = paths.map((path) => placeInFolder(path, rights));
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
function commandOf({ rawInput, title }: ToolCallUpdate): string | undefined {
  if (rawInput === undefined || rawInput === null) return title ?? undefined;
  if (!v.is(Command, rawInput)) return undefined;

  const { command } = rawInput;
  if (typeof command === "string") return command;
  return command.length === 3 && SHELL_CALL.test(`${command[0]} ${command[1]}`)
    ? command[2]
    : commandLine(...command);
}

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) =>
    part.type === "content" && part.content.type === "text" ? part.content.text : [],
  );
  return texts.join("\n") || (typeof rawOutput === "string" ? rawOutput : "");
}

function pathsOf({ locations, content, rawInput }: ToolCallUpdate): string[] {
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

/** Text in which a shell finds no command, variable, comment or file to write. */
const PLAIN = /'[^']*'|"[^"\\$`]*"| 2>&1(?![^\s;&|])|[\p{L}\p{N} \t_@%+=:,./*?~^-]/u;
const TOKEN = new RegExp(String.raw`(&&|\|\||[;|\n])|${PLAIN.source}|([^])`, "gu");

/** Whether a shell line runs nothing but allowed commands, each with any further plain arguments. */
export function isAllowedCommand(line: string, allow: string[]): boolean {
  if (allow.includes(line.trim())) return true;

  const starts = allow.flatMap(simpleCommands);
  const isAllowed = (command: string) => starts.some((start) => `${command} `.startsWith(`${start} `));
  const commands = plainCommands(line);
  return commands.length > 0 && commands.every(isAllowed);
}

/** The commands that a line joins, or none if it uses any other syntax of the shell. */
function plainCommands(line: string): string[] {
  const commands: string[] = [];
  let start = 0;
  for (const { 1: joint, 2: other, index } of `${line}\n`.matchAll(TOKEN)) {
    if (other) return [];
    if (!joint) continue;
    commands.push(line.slice(start, index).trim());
    start = index + joint.length;
  }
  return commands.filter(Boolean);
}
