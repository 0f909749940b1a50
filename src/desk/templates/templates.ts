import { basename } from "node:path";
import * as v from "valibot";
import { requireName } from "../../base/names.ts";
import type { Listing, RecordKind, Store } from "../../store/store.ts";
import { noSuch } from "../missing.ts";
import { BUILT_IN_TEMPLATES } from "./built-in.ts";

const FOLDER = "templates";

const InstalledSchema = v.looseObject({
  schema: v.literal("deskmoot/template/v1"),
  description: v.optional(v.string()),
  /** The file that it was added from. Without one, its source is the built-in template of its name. */
  file: v.optional(v.string()),
  text: v.string(),
  /** The source's text when it was last taken in. Where `text` differs from it, a person has edited. */
  base: v.optional(v.string()),
});

export type InstalledTemplate = v.InferOutput<typeof InstalledSchema>;

export const TEMPLATE: RecordKind<InstalledTemplate> = { noun: "template", schema: InstalledSchema };

export interface Template {
  id: string;
  description?: string;
  /** `built-in`, the path of a file, or `desk` for one that was written in place. */
  source: string;
  installed: boolean;
  edited: boolean;
  text: string;
}

export function templateFile(id: string): string {
  return `${FOLDER}/${requireName("template", id)}.yaml`;
}

export function builtInTemplate(id: string): { description: string; text: string } | undefined {
  return Object.hasOwn(BUILT_IN_TEMPLATES, id) ? BUILT_IN_TEMPLATES[id] : undefined;
}

/** The ids of the built-in templates and of the Desk's own. */
export function templateIds(desk: Store): string[] {
  return [...new Set([...Object.keys(BUILT_IN_TEMPLATES), ...desk.ids(FOLDER)])].sort();
}

/** The Desk's copy, else the built-in one. */
export function readTemplate(desk: Store, id: string): Template {
  const installed = desk.find(TEMPLATE, templateFile(id));
  if (installed) return asTemplate(id, installed);

  const builtIn = builtInTemplate(id);
  if (builtIn) return { id, source: "built-in", installed: false, edited: false, ...builtIn };
  throw noSuch("template", id, templateIds(desk), "deskmoot agent template list");
}

export function listTemplates(desk: Store): Listing<Template> {
  const installed = desk.ids(FOLDER);
  const files = installed.map((id) => `${FOLDER}/${id}.yaml`);
  const { rows, faults } = desk.list(TEMPLATE, "templates", files, (record, file) => ({ record, file }));

  const own = rows.map(({ record, file }) => asTemplate(basename(file, ".yaml"), record));
  const builtIn = Object.keys(BUILT_IN_TEMPLATES)
    .filter((id) => !installed.includes(id))
    .map((id) => readTemplate(desk, id));
  return { rows: [...own, ...builtIn].sort((one, other) => one.id.localeCompare(other.id)), faults };
}

export function asTemplate(id: string, { description, file, text, base }: InstalledTemplate): Template {
  const source = file ?? (builtInTemplate(id) ? "built-in" : "desk");
  return { id, description, source, installed: true, edited: text !== base, text };
}
