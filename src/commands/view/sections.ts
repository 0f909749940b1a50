import type { View } from "./view.ts";

export function indented(text: string): string {
  return text.trimEnd().replace(/^(?=.)/gm, "  ");
}

/** A heading over an indented body, or nothing when there is no body. */
export function section(heading: string, body: string | null | undefined, view: View): string {
  return body?.trim() ? `${view.bold(heading)}\n${indented(body)}` : "";
}

/** The parts that are not empty, a blank line apart. */
export function sections(parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}
