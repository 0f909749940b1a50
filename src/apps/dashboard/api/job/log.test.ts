import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { readPiece } from "./log.ts";

const folder = mkdtempSync(join(tmpdir(), "deskmoot-log-"));
afterAll(() => rmSync(folder, { recursive: true }));

test("pieces make up the whole log in either direction, however long its lines", () => {
  const run = fc.tuple(fc.constantFrom("a", "é", "🙂", "\n", "line\n"), fc.integer({ min: 1, max: 45_000 }));
  const whole = fc.property(fc.array(run, { maxLength: 4 }), (runs) => {
    const text = runs.map(([unit, count]) => unit.repeat(count)).join("");
    writeFileSync(join(folder, "stdout"), text);
    const read = (cursor) => readPiece(folder, "stdout", cursor, false);

    const back = [read({})];
    const { file, size } = back[0];
    while (back[0].start > 0) back.unshift(read({ file, before: back[0].start }));
    const forth = [read({ file, after: 0 })];
    while (forth.at(-1).end < size) forth.push(read({ file, after: forth.at(-1).end }));

    return [back, forth].every((pieces) => pieces.map((piece) => piece.text).join("") === text);
  });
  fc.assert(whole, { seed: 8, numRuns: 40 });
});

test("half a line waits, a replaced log starts afresh, and a link is not followed", () => {
  writeFileSync(join(folder, "stdout"), "one\ntw");
  symlinkSync(join(folder, "stdout"), join(folder, "stderr"));

  expect(readPiece(folder, "stdout", {}, true)).toMatchObject({ text: "one\n", unfinished: "tw" });
  expect(readPiece(folder, "stdout", { file: "other", after: 4 }, false)).toMatchObject({
    fresh: true,
    start: 0,
  });
  expect(readPiece(folder, "stderr", {}, false).text).toBe("");
});
