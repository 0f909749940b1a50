import { basename } from "node:path";
import * as v from "valibot";
import { requireName } from "../../base/names.ts";
import type { Listing } from "../../store/listing.ts";
import type { RecordKind, Store } from "../../store/store.ts";
import { noSuch } from "../missing.ts";
import { RECIPE_DEFINITIONS } from "./recipes.ts";

// No template holds a whole result, because a result that repeats its prompt does not count.
const STRICT_REVIEW = `You review for the people who will have to change this code next year. That it works is where your review
starts. Ask whether this is the simplest design that does the job, and hold the change to that. Edit nothing.

Read each changed file whole, with its callers, and search for code that already does what the change adds.
Then look for these, the weightiest first:

1. **A simpler shape.** Could another data structure, or a decision made once and earlier, make whole
   branches, flags or layers unnecessary? Prefer a remedy that deletes code to one that moves it.
2. **Special cases in shared paths.** A condition for one caller, a boolean that selects a mode, a state that
   several variables must agree on.
3. **A second way to do one thing.** Copied logic, a near twin of an existing function, a hand-made version of
   what the language or a dependency offers.
4. **Code in the wrong place.** A rule inside input or output code, an import against the layers, a file or
   function that has taken on a second job.
5. **Indirection that earns nothing.** Wrappers that only forward, options that nobody sets, a general
   mechanism with one use, dead code.
6. **Blurred contracts.** Casts, optional fields that are always there, swallowed errors, fallbacks that hide
   a broken assumption, updates that can be left half done.
7. **Words and tests that mislead.** Names that say something else, comments that repeat the code, tests that
   would pass if the code were wrong.

For each finding give the file and line, what it will cost, and the better form, concretely enough to act on.
Report a few that matter and leave out what a formatter would settle. Judge what the change adds or makes
worse, by this repository's conventions, and claim only what you have seen in the code.

Decide \`changes_requested\` if the change leaves the code harder to understand or alter than a form that you can
describe, and mark those findings \`high\`. Otherwise decide \`approved\`. Sound work needs no invented faults.`;

const FOLDER = "templates";

export const BUILT_IN_TEMPLATES: Record<string, { description: string; text: string }> = {
  ...Object.fromEntries(
    RECIPE_DEFINITIONS.map(({ name, description, prompt }) => [name, { description, text: prompt }]),
  ),
  "thermo-nuclear-code-quality-review": {
    description: "A strict review of design, simplicity and upkeep",
    text: STRICT_REVIEW,
  },
};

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
