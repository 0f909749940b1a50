import type { Fields } from "../../base/collections.ts";
import { isMapping } from "../../base/collections.ts";

// Manifests as tables of fields, read only as deeply as it takes to tell their settings from the rest.

export interface ManifestFormat {
  /** Undefined if the text is not of this format. */
  parse(text: string): Fields | undefined;
  /** `original` is the text that most of the fields came from. */
  stringify(fields: Fields, original: string): string;
}

export const JSON_FORMAT: ManifestFormat = {
  parse: (text) => mappingFrom(() => JSON.parse(text)),
  stringify: (fields, original) => `${JSON.stringify(fields, null, /^[ \t]+/m.exec(original)?.[0])}\n`,
};

export async function tomlFormat(): Promise<ManifestFormat> {
  const { parse, stringify } = await import("smol-toml");
  return {
    // The clone makes plain objects, as a comparison needs them. The two options keep `1` and `1.0` apart.
    parse: (text) => mappingFrom(() => structuredClone(parse(text, { integersAsBigInt: true }))),
    stringify: (fields) => stringify(fields, { numbersAsFloat: true }),
  };
}

/** Each section is one field, which holds its text. */
export const INI: ManifestFormat = {
  parse(text) {
    const sections: Record<string, string> = {};
    for (const section of text.replace(/^[#;].*\n?/gm, "").split(/^(?=\[)/m)) {
      const name = /^\[(.*?)\]/.exec(section)?.[1];
      if (name !== undefined) sections[name] = `${sections[name] ?? ""}${section.trim()}\n`;
    }
    return sections;
  },
  stringify: (sections) => Object.values(sections).join("\n"),
};

export const GO_WORK: ManifestFormat = {
  parse(text) {
    const directives = text.replace(/\/\/.*/g, "").matchAll(/^\s*use\s*(?:\(([^)]*)\)|(\S+))/gm);
    return { use: [...directives].flatMap(([, several, one]) => (several ?? one)?.match(/[^\s"]+/g) ?? []) };
  },
  stringify(fields, original) {
    const listed = GO_WORK.parse(original)?.use as string[];
    const missing = (fields.use as string[]).filter((member) => !listed.includes(member));
    return [original, ...missing.map((member) => `use ${JSON.stringify(member)}\n`)].join("\n");
  },
};

/** Each element of the project is one field, which holds its XML. Properties and modules are read one level further. */
export const POM: ManifestFormat = {
  parse(text) {
    const [root] = elementsIn(text.replace(/<!--[\s\S]*?-->/g, ""));
    if (root?.[0] !== "project") return undefined;

    const fields = elementsIn(root[1]).map(([name, xml]) => {
      if (name === "properties") return [name, Object.fromEntries(elementsIn(xml))];
      return [name, name === "modules" ? elementsIn(xml).map(([, module]) => module) : xml];
    });
    return Object.fromEntries(fields);
  },
  stringify: (fields, original) => `${/<project\b[^>]*>/.exec(original)?.[0]}${toXml(fields)}</project>\n`,
};

/** The name and the content of each outermost element. */
function elementsIn(xml: string): [name: string, content: string][] {
  const elements: [string, string][] = [];
  let depth = 0;
  let start = 0;
  for (const tag of xml.matchAll(/<!\[CDATA\[[\s\S]*?\]\]>|<(\/?)([\w.:-]+)[^<>]*>/g)) {
    const [whole, closes, name] = tag;
    if (name === undefined) continue;

    if (whole.endsWith("/>")) {
      if (depth === 0) elements.push([name, ""]);
    } else if (!closes) {
      if (depth++ === 0) start = tag.index + whole.length;
    } else if (--depth === 0) {
      elements.push([name, xml.slice(start, tag.index).trim()]);
    }
  }
  return elements;
}

function toXml(value: unknown): string {
  if (Array.isArray(value)) return value.map((module) => toXml({ module })).join("");
  if (!isMapping(value)) return String(value);
  return Object.entries(value)
    .map(([name, content]) => `<${name}>${toXml(content)}</${name}>\n`)
    .join("");
}

function mappingFrom(parse: () => unknown): Fields | undefined {
  try {
    const value = parse();
    return isMapping(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
