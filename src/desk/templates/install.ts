import { Refusal } from "../../base/refusal.ts";
import { mergeText } from "../../git/merge.ts";
import { readRecordText } from "../../store/read.ts";
import type { Store } from "../../store/store.ts";
import {
  asTemplate,
  builtInTemplate,
  type InstalledTemplate,
  readTemplate,
  TEMPLATE,
  type Template,
  templateFile,
} from "./templates.ts";

const LONGEST_BYTES = 256 * 1024;
const SCHEMA = "deskmoot/template/v1";

/** `merged` has both the source's changes and the Desk's edits. With `kept`, edits stood in the way of some. */
export type TemplateChange = "installed" | "unchanged" | "updated" | "merged" | "kept";

export function addTemplate(desk: Store, id: string, file: string, description?: string): Template {
  const text = textOfFile(file);
  const record: InstalledTemplate = { schema: SCHEMA, description, file, text, base: text };
  if (desk.create(TEMPLATE, templateFile(id), record)) return asTemplate(id, record);

  throw new Refusal("exists", `The Desk has a template ${id} already.`, {
    hint: `deskmoot agent template update ${id} --file <file>`,
  });
}

/** What the template's file, or else the built-in one, says now. */
export function sourceText(desk: Store, id: string, file?: string): string {
  const path = file ?? desk.find(TEMPLATE, templateFile(id))?.file;
  const text = path === undefined ? builtInTemplate(id)?.text : textOfFile(path);
  if (text !== undefined) return asLines(text);

  throw new Refusal(
    "no-source",
    `Template ${readTemplate(desk, id).id} is neither built in nor from a file.`,
    {
      hint: `deskmoot agent template update ${id} --file <file>`,
    },
  );
}

/** Takes in what the source says now. With `file`, that becomes the source. */
export async function updateTemplate(
  desk: Store,
  id: string,
  file?: string,
): Promise<Template & { change: TemplateChange }> {
  const { description } = readTemplate(desk, id);
  const base = sourceText(desk, id, file);

  for (;;) {
    const seen = desk.find(TEMPLATE, templateFile(id));
    const { text, change } = await reconcile(seen, base);
    const saved = desk.update(TEMPLATE, templateFile(id), (current): InstalledTemplate => {
      // Somebody edited it during the merge, so that is done again.
      if (current && current.text !== seen?.text) return current;
      return { schema: SCHEMA, description, ...current, file: file ?? current?.file, text, base };
    });
    if (saved.text === text && saved.base === base) return { ...asTemplate(id, saved), change };
  }
}

async function reconcile(
  installed: InstalledTemplate | undefined,
  source: string,
): Promise<{ text: string; change: TemplateChange }> {
  if (!installed) return { text: source, change: "installed" };

  const { text, base } = installed;
  if (base === source || text === source) return { text, change: "unchanged" };
  if (text === base) return { text: source, change: "updated" };
  // With no common ancestor, nothing tells an edit from what the source once said.
  if (base === undefined) return { text, change: "kept" };

  const merged = await mergeText({ ours: asLines(text), base, theirs: source });
  return { text: merged.text, change: merged.clashed ? "kept" : "merged" };
}

function textOfFile(path: string): string {
  const text = readRecordText(path);
  if (text === undefined) {
    throw new Refusal("not-found", `There is no file ${path}.`, {
      hint: "Name the template's file with --file.",
    });
  }
  if (Buffer.byteLength(text) > LONGEST_BYTES) {
    throw new Refusal("too-large", `${path} is over the limit of 256 KiB for a template.`, {
      hint: "Shorten it.",
    });
  }
  if (text.trim() === "")
    throw new Refusal("bad-template", `${path} holds no text.`, {
      hint: "Write the instructions into it first.",
    });
  if (text.includes("\0")) {
    throw new Refusal("bad-template", `${path} holds a NUL character.`, { hint: "Save it as UTF-8 text." });
  }
  return asLines(text);
}

/** Trimming also drops a byte order mark. */
function asLines(text: string): string {
  return `${text.replace(/\r\n?/g, "\n").trim()}\n`;
}
