import type { Tool } from "@modelcontextprotocol/server";
import { Refusal } from "../../base/refusal.ts";
import { cut } from "../../base/wording.ts";
import type { Command } from "../../commands/call/command.ts";
import type { Field, InputFields } from "../../commands/call/fields.ts";
import { DESK_COMMANDS } from "../../commands/table.ts";
import { type Rank, reaches } from "./caller.ts";
import { OFFERS, type ToolOffer } from "./offers.ts";

type Schema = NonNullable<Tool["inputSchema"]["properties"]>;

export interface LoadedTool {
  offer: ToolOffer;
  command: Command;
  summary: string;
  /** Those that a caller can set. */
  fields: InputFields;
}

export function toolName({ command }: ToolOffer): string {
  return command.replace(/[ -]/g, "_");
}

export async function listTools(rank: Rank): Promise<Tool[]> {
  const loaded = await Promise.all(OFFERS.filter((offer) => reaches(rank, offer.rank)).map(loadTool));
  return [...loaded.map(describeTool), READ_MORE];
}

export async function loadTool(offer: ToolOffer): Promise<LoadedTool> {
  const entry = DESK_COMMANDS.find(({ name }) => name === offer.command);
  if (!entry) throw new Error(`The command table has no ${offer.command}.`);
  const { default: command } = await entry.load();

  const fields = Object.entries(offer.fields).map(([key, help]) => {
    const declared = offer.redeclared?.[key] ?? command.input[key];
    if (!declared || declared.kind === "actor") throw new Error(`${offer.command} cannot offer ${key}.`);
    return [key, { ...declared, help }];
  });
  return { offer, command, summary: offer.summary ?? entry.summary, fields: Object.fromEntries(fields) };
}

function describeTool({ offer, summary, fields }: LoadedTool): Tool {
  const required = Object.keys(fields).filter((key) => fields[key]?.required);
  const properties = Object.entries(fields).map(([key, declared]) => [
    key,
    { ...schemaOf(declared), ...(declared.help && { description: declared.help }) },
  ]);

  return {
    name: toolName(offer),
    description: summary,
    inputSchema: {
      type: "object",
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
    },
    ...(offer.readOnly && { annotations: { readOnlyHint: true } }),
  };
}

function schemaOf(declared: Field): Schema {
  switch (declared.kind) {
    case "flag":
    case "flagOrNumber":
      return { type: "boolean" };
    case "integer":
      return { type: "integer" };
    case "dollars":
      return { type: "number" };
    case "list":
      return { type: "array", items: { type: "string" } };
    case "choice":
      return { type: "string", enum: [...declared.choices] };
    default:
      return { type: "string" };
  }
}

/** Below the sizes at which Claude Code and Codex cut a result themselves. */
export const PAGE_CHARACTERS = 16_000;
export const MOST_KEPT_CHARACTERS = 4_000_000;
const MOST_KEPT_RESULTS = 8;

export const READ_MORE: Tool = {
  name: "read_more",
  description: "Go on reading a result that was cut",
  inputSchema: { type: "object", properties: { cursor: { type: "string" } }, required: ["cursor"] },
  annotations: { readOnlyHint: true },
};

/** Keeps the last long results, so that reading on repeats no command. */
export class Pages {
  readonly #kept = new Map<number, string>();
  #count = 0;

  first(text: string): string {
    if (text.length <= PAGE_CHARACTERS) return text;

    const id = ++this.#count;
    const isWhole = text.length <= MOST_KEPT_CHARACTERS;
    const ending = "\n[The rest is left out. Ask for less, or use the deskmoot command.]";
    this.#kept.set(id, isWhole ? text : text.slice(0, MOST_KEPT_CHARACTERS) + ending);
    this.#kept.delete(id - MOST_KEPT_RESULTS);
    return this.at(`${id}:0`);
  }

  at(cursor: unknown): string {
    const [, id, offset] = /^(\d+):(\d+)$/.exec(String(cursor)) ?? [];
    const text = this.#kept.get(Number(id));
    const start = Number(offset);
    if (text === undefined || start >= text.length) {
      throw new Refusal("not-found", "No result is kept under that cursor.", {
        hint: "Repeat the call that gave it. For mail, use message_read.",
      });
    }

    // Half of a surrogate pair is not text, and some model APIs refuse it.
    const page = cut(text.slice(start), PAGE_CHARACTERS, "");
    const end = start + page.length;
    if (end >= text.length || page === "") return page;
    return `${page}\n[Cut, ${text.length - end} characters left: read_more with cursor "${id}:${end}"]`;
  }
}
