import type { View } from "../view.ts";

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

/** Labelled values in two columns, without those that are absent. */
export function facts(values: Record<string, string | null | undefined>, view: View): string {
  const rows = Object.entries(values).flatMap(([label, value]) => (value ? [[view.dim(label), value]] : []));
  return view.columns(rows);
}

/** The closing line of a summary, if there is a next step. */
export function nextLine(hint: string | undefined, view: View): string | undefined {
  return hint && `${view.bold("next:")} ${hint.replaceAll("\n", "\n      ")}`;
}
