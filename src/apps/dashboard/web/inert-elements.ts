import { options } from "preact";
import { inertText } from "./inert.ts";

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
