import fc from "fast-check";
import { expect, test } from "vitest";
import { rememberSecrets } from "../base/secrets/mask.ts";
import { ADAPTERS } from "./adapters.ts";
import { EventReader } from "./event-reader.ts";

const lines = (...events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
const readerFor = (runtime) => new EventReader(ADAPTERS[runtime].narrator);

function eventsOf(runtime, ...pieces) {
  const reader = readerFor(runtime);
  return [...pieces.flatMap((piece) => reader.read(piece)), ...reader.end()];
}

test("a line is an event only to the runtime that prints such events", () => {
  const line = lines({ type: "error", message: "No.", detail: 7 });
  expect(eventsOf("codex", line, line)).toEqual([{ kind: "error", text: "No." }]);
  expect(eventsOf("command", line)).toEqual([{ kind: "text", text: line }]);
  expect(eventsOf("claude", line)).toEqual([{ kind: "text", text: line }]);
});

test("results find their calls and only a good edit changes a file, wherever the output is cut", () => {
  const edit = (id) => ({ type: "tool_use", id, name: "Edit", input: { file_path: `${id}.js` } });
  const result = (id, is_error) => ({ type: "tool_result", tool_use_id: id, content: "said", is_error });
  const output = lines(
    { type: "assistant", message: { content: [edit("a"), edit("b")] } },
    { type: "user", message: { content: [result("b", true), result("a", false)] } },
  );
  const property = fc.property(fc.nat(output.length), (at) => {
    expect(eventsOf("claude", output.slice(0, at), output.slice(at)).slice(2)).toEqual([
      { kind: "result", id: "b", text: "said", failed: true },
      { kind: "result", id: "a", text: "said", failed: false, call: "editing a.js" },
      { kind: "files", paths: ["a.js"] },
    ]);
  });
  fc.assert(property, { seed: 1 });
});

test("an unfinished line shows as far as it goes, and progress as its last state", () => {
  expect(eventsOf("command", "1%\r50%\r\x1b[K100%\r\nend")).toEqual([
    { kind: "text", text: "100%\n" },
    { kind: "text", text: "end" },
  ]);

  const reader = readerFor("command");
  expect(reader.readUnfinished("1%\r5")).toEqual([{ kind: "text", text: "5" }]);
  expect(reader.readUnfinished("1%\r50%\r")).toEqual([{ kind: "text", text: "0%" }]);
  expect(reader.read("1%\r50%\r100%\n")).toEqual([{ kind: "text", text: "100%\n", replaces: true }]);
  expect(readerFor("codex").readUnfinished('{"type":"item.')).toEqual([]);
});

test("the first half of a secret waits for the second", () => {
  rememberSecrets([{ name: "WORD", value: "plum and pear" }]);
  const says = (content) => lines({ type: "message", role: "assistant", content });
  const reader = readerFor("gemini");
  const events = [
    reader.read(says("It is plum an")),
    reader.readUnfinished(),
    reader.read(says("d pear.")),
    reader.end(),
  ];
  expect(events.flat().map(({ text }) => text)).toEqual(["It is ", "[masked WORD]."]);
  expect(readerFor("command").readUnfinished("Token ghp_a1b2c3")).toEqual([{ kind: "text", text: "Token " }]);
});

test("a line without end is not kept", () => {
  const piece = "x".repeat(1024 * 1024);
  expect(readerFor("command").read(piece)).toEqual([{ kind: "text", text: piece }]);
  const events = eventsOf("codex", "{", ...Array(9).fill(piece), "\nnext\n");
  expect(events.map(({ kind }) => kind)).toEqual(["note", "text"]);
});
