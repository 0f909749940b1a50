import { oneLine } from "../../../base/columns.ts";

const LONGEST_FIELD = 512;

/** Stored text as one line that a terminal only shows, of at most 512 characters. */
export function safeField(text: string | null | undefined): string {
  // Counted in characters and not in cells, since marks and joiners take up none.
  const characters = [...oneLine(text ?? "")];
  if (characters.length <= LONGEST_FIELD) return characters.join("");
  return `${characters.slice(0, LONGEST_FIELD - 1).join("")}…`;
}

/** `2026-10-10T12:20:49Z` */
export function toTheSecond(time: string): string {
  return safeField(time.replace(/\.\d+/, ""));
}
