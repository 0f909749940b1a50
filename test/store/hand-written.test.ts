import fc from "fast-check";
import * as v from "valibot";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { decode } from "../../src/store/yaml/decode.ts";
import { encode } from "../../src/store/yaml/document.ts";
import { plainCopy } from "../../src/store/yaml/edits.ts";
import { rewrite } from "../../src/store/yaml/rewrite.ts";

const Card = v.looseObject({
  title: v.string(),
  status: v.optional(v.picklist(["todo", "done"]), "todo"),
  needs: v.optional(v.array(v.string())),
  body: v.optional(v.string()),
});

const read = (text) => decode(Card, "card.yaml", text);
const edit = (text, change) => rewrite("card.yaml", text, read(text), { ...read(text), ...change });

const BY_HAND = `# Agreed on Monday.
status: todo # for now
title: 1.10

needs:
  # The oldest first.
  - 007
  - 1e3 # not a thousand
  - 12345678901234567890
body:
ticket: 0x1F
at: 2026-01-02T03:04:05.000Z
quoted: 'no'
extra: { deep: [1, ~, True] }
notes: |
  One
    two
`;

test("what looks like a number is read as typed where text is meant", () => {
  expect(read(BY_HAND)).toMatchObject({
    title: "1.10",
    needs: ["007", "1e3", "12345678901234567890"],
    ticket: 31,
    at: "2026-01-02T03:04:05.000Z",
  });
  expect(read(BY_HAND)).not.toHaveProperty("body");
});

test.each([
  ["as typed", BY_HAND],
  ["with CRLF and a byte order mark", `\uFEFF${BY_HAND.replaceAll("\n", "\r\n")}`],
  ["indented by four", "title: a\nstatus: todo\nmore:\n    list:\n        - b\n    args: [--model, x]\n"],
  ["with lists at the margin", "---\ntitle: a\nstatus: todo\nneeds:\n- b\n- c\n"],
])("one changed field changes nothing else in a file %s", (_, text) => {
  expect(edit(text, { status: "done" })).toBe(text.replace("todo", "done"));
});

test("list items keep their comments when others come and go, and defaults are not written", () => {
  const edited = edit(BY_HAND, { needs: ["007", "08", "1e3", "12345678901234567890"] });
  expect(edited).toMatch(/first\.\n {2}- 007\n {2}- "08"\n {2}- 1e3 # not a thousand\n/);
  expect(edit(BY_HAND, { needs: ["1e3"] })).toContain("- 1e3 # not a thousand\nbody:");
  expect(edit("title: a # b\n", { body: "c" })).toBe("title: a # b\nbody: c\n");
});

test("changing an anchored value leaves its aliases as they were", () => {
  const text = "title: a\nneeds: &all [b]\nwatch: *all\n";
  expect(read(edit(text, { needs: ["b", "c"] }))).toMatchObject({ needs: ["b", "c"], watch: ["b"] });
});

test.each([
  ["on one line", '{title: Pay,at: 2026-01-02T03:04:05.000Z,needs: [a,b],late: no,body: "One two\\nthree"}'],
  [
    "folded",
    '{\n  title: Pay,\n  at: 2026-01-02T03:04:05.000Z,\n  needs: [ a, b ],\n  late: no,\n  body: "One\n    two\n\n    three"\n}\n',
  ],
  [
    "in blocks",
    "title: Pay\nat: 2026-01-02T03:04:05.000Z\nneeds:\n  - a\n  - b\nlate: no\nbody: |-\n  One two\n  three\n",
  ],
])("a record written %s is read and edited alike", (_, text) => {
  const card = {
    title: "Pay",
    at: "2026-01-02T03:04:05.000Z",
    needs: ["a", "b"],
    late: "no",
    body: "One two\nthree",
  };
  expect(read(text)).toEqual({ ...card, status: "todo" });
  expect(read(edit(text, { status: "done" }))).toEqual({ ...card, status: "done" });
});

const doubling = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join("\n");

test.each([
  ["title: a\r\n<<<<<<< HEAD\r\nstatus: todo\r\n=======\r\n>>>>>>> b\r\n", /card.yaml:2: .*conflict markers/],
  ["\uFEFF<<<<<<< HEAD\ntitle: a\n=======\n>>>>>>> b\n", /card.yaml:1: .*conflict markers/],
  ["title: a\ntitle: b\n", /card.yaml:2: .*duplicated/],
  ["title: a\n\nstatus: Soon\n", /card.yaml:3: The field status must be .*"todo".*not "Soon"/],
  ["title: a\nneeds:\n  - b\n  - c: d\n", /card.yaml:4: The field needs\[1\] must be text/],
  ["status: todo\n", /The field title is missing/],
  ["", /holds no `name: value` fields/],
  ["title: a\nloop: &a [*a]\n", /aliases/],
  [`title: a\na0: &a0 [x]\n${doubling}`, /aliases/],
  [`title: ${"[".repeat(50_000)}`, /card.yaml/],
])("a broken file is named with its line and cause: %#", (text, message) => {
  expect(() => void read(text)).toThrow(message);
});

const PIECES = [
  ..."\n\n\r\t  :#-\"'\\{[,&*!|>%@0a1é\0\u0085\u00a0\u2028\uFEFF😀",
  "null",
  "true",
  "1e3",
  "0o7",
  "---",
  "<<<<<<< ",
  "<<",
  "1_0",
];
const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 6 });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, text, fc.integer(), fc.boolean(), fc.constantFrom(null, 0.5, 1e21, 1e-7)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(text, tie("value"), { maxKeys: 3 }),
  ),
}));
const record = fc.dictionary(fc.constantFrom("a", "b", "c"), value).map(plainCopy);
const load = (written) => decode(v.looseObject({}), "any.yaml", written);

test("any record is read back as it was written", () => {
  const property = fc.property(record, (fields) => void expect(load(encode(fields))).toEqual(fields));
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test.each([
  ["our own", encode],
  ["a commented", (fields) => `# Kept.\r\n${encode(fields).replaceAll("\n", "\r\n")}`],
  [
    "a flow",
    (fields) =>
      `# Kept.\n${stringify(fields, { collectionStyle: "flow", defaultStringType: "QUOTE_DOUBLE", doubleQuotedAsJSON: true })}`,
  ],
])("any record can be changed into any other in %s file", (_, write) => {
  const property = fc.property(record, record, (before, after) => {
    const original = write(before);
    const rewritten = rewrite("any.yaml", original, load(original), after);
    expect(load(rewritten)).toEqual(after);
    expect(rewritten.includes("# Kept.")).toBe(original.includes("# Kept."));
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});
