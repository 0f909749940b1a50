import { options } from "preact";

const COLOUR = "(\\x1b\\[[0-9;:]*m)";
const CONTROL = "\\r(?!\\n)|[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\\x7f-\\x9f]";
const BIDI = "[\\u061c\\u200e\\u200f\\u202a-\\u202e\\u2066-\\u2069]";
const SPECIAL = new RegExp([COLOUR, CONTROL, BIDI].join("|"), "g");

/** As the terminal shows it: colour is dropped, and any other control or bidi character is spelt out. */
export function inertText(text: string): string {
  return text.replace(SPECIAL, (found: string, colour?: string) => (colour ? "" : escapeOf(found)));
}

function escapeOf(character: string): string {
  const code = character.charCodeAt(0).toString(16);
  return character <= "\xff" ? `\\x${code.padStart(2, "0")}` : `\\u${code.padStart(4, "0")}`;
}

const SHOWN_PROPS = ["children", "title", "aria-label"];

/** Passes all that any component shows through `inertText`, so that no page can forget to. */
export function keepTextInert(): void {
  const next = options.vnode;

  options.vnode = (vnode) => {
    const props = vnode.props as Record<string, unknown>;
    for (const name of SHOWN_PROPS) {
      if (props[name]) props[name] = inertValue(props[name]);
    }
    next?.(vnode);
  };
}

function inertValue(value: unknown): unknown {
  if (typeof value === "string") return inertText(value);
  return Array.isArray(value) ? value.map(inertValue) : value;
}
