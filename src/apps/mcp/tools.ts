import type { Tool } from "@modelcontextprotocol/server";
import type { Command } from "../../commands/call/command.ts";
import type { Field, InputFields } from "../../commands/call/fields.ts";
import { DESK_COMMANDS } from "../../commands/table.ts";
import { type Rank, reaches } from "./caller.ts";
import { OFFERS, type ToolOffer } from "./offers.ts";
import { READ_MORE } from "./pages.ts";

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
