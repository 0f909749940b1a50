import { createPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { linesOf } from "../../../api/task/file-diff.ts";
import { highlight } from "./highlight.ts";
import { counterparts, sideBySide, withChangedWords } from "./rows.ts";

const diffOf = (old, now) => linesOf(createPatch("f", old, now, "", "", { context: 100 }));

test("neither layout nor colour loses, moves or alters a line", () => {
  const piece = fc.constantFrom("const", " ", "\t", "a", "é😀", "/*", "*/", "`", '"', "<b>", "&", "\n", "\n");
  const file = fc.array(piece, { maxLength: 40, size: "max" }).map((pieces) => pieces.join(""));

  fc.assert(
    fc.property(file, file, (old, now) => {
      const lines = diffOf(old, now);
      const rows = sideBySide(lines);
      expect(new Set(rows.flat().filter(Boolean))).toEqual(new Set(lines));
      for (const [column, side] of ["before", "after"].entries()) {
        expect(rows.map((row) => row[column]).filter((line) => line?.[side])).toEqual(
          lines.filter((line) => line[side]),
        );
      }

      const others = counterparts(lines);
      for (const [line, tokens] of highlight("f.ts", lines)) {
        const shown = others.has(line) ? withChangedWords(tokens, line, others.get(line)) : tokens;
        expect(shown.map(({ text }) => text).join("")).toBe(line.text);
      }
    }),
    { seed: 1 },
  );
});

test("a comment keeps its colour over lines, and only the words that changed are marked", () => {
  const lines = diffOf("/*\nlet total = a + b;\n*/\n", "/*\nlet total = a - b;\n*/\n");
  const [, old, now] = lines;

  expect(withChangedWords(highlight("src/A.JS", lines).get(now), now, old)).toEqual([
    { text: "let total = a ", scope: "hljs-comment", isChanged: false },
    { text: "-", scope: "hljs-comment", isChanged: true },
    { text: " b;", scope: "hljs-comment", isChanged: false },
  ]);
  expect(highlight("notes.unknown", lines).size).toBe(0);
});
