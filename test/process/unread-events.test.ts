import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { adapterFor } from "../../src/agents/adapters.ts";
import { lineReader } from "../../src/process/follow.ts";
import { outputFile } from "../../src/process/state.ts";
import { scratch } from "../support/scratch.ts";

function followed() {
  const folder = scratch().home;
  const transcript = adapterFor({ id: "claude", executable: "claude", runtime: "claude" }).transcript();
  const lines = lineReader(
    folder,
    (line) => transcript.read(line),
    (start) => transcript.miss(start),
  );

  function print(text) {
    appendFileSync(outputFile(folder, "stdout"), text);
    while (lines.readMore());
    lines.flushEvent();
  }
  return { transcript, print };
}

function event(type, block) {
  return `${JSON.stringify({ type, session_id: "s", parent_tool_use_id: null, message: { id: "m", content: [block] } })}\n`;
}

test("a final event counts once it is whole, with or without its newline", () => {
  const { transcript, print } = followed();
  print('{"type":"result","subtype":"success","is_error":false,"session_id":"s","result":"a }');
  expect(transcript.finished).toBe(false);
  print('"}');
  expect(transcript.finished).toBe(true);
});

test("a result too long to read ends its own tool call and no other", () => {
  const { transcript, print } = followed();
  const result = (id, content) => event("user", { type: "tool_result", tool_use_id: id, content });
  for (const id of ["one", "two"])
    print(event("assistant", { type: "tool_use", id, name: "Bash", input: {} }));

  print(result("one", "a".repeat(17 * 1024 * 1024)));
  expect(transcript.usingTool).toBe(true);
  print(result("two", "ok"));
  expect(transcript.usingTool).toBe(false);
});
