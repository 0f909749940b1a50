import type { View } from "../../base/view.ts";
import { type ClosingNotes, describeLeftOut } from "./closing-notes.ts";

const WIDTH = 4000;

/** What a run's writers said, were refused and left out, as rows of a label and a line. */
export function closingRows(
  { notes = "", denials = [], left_out = [] }: ClosingNotes,
  view: View,
): string[][] {
  const groups = {
    notes: notes.split("\n").filter((line) => line.trim() !== ""),
    refused: denials,
    "left out": left_out.map(describeLeftOut),
  };
  return Object.entries(groups).flatMap(([label, lines]) =>
    lines.map((line, index) => [index === 0 ? label : "", view.oneLine(line, WIDTH)]),
  );
}
