import { existsSync } from "node:fs";
import fc from "fast-check";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { safeJson, safeText } from "../../../src/base/safe-text.ts";
import { deskWithTasks } from "./tasks.ts";

const MEGABYTE = "Ünïcode, 'quotes' and $(words).\n".repeat(32_000);
const HOSTILE = "a\x1b]0;title\x07b\x1b[2Jc\rd\x9b31me\u202ef\x08";
const OBEYED = /(?![\t\n])(?!\r\n)[\p{Cc}\p{Bidi_Control}]/u;

/** Runs a shell line in which `deskmoot` is the built program. */
function shell({ spawn, program }, line) {
  return spawn(["sh", "-c", `deskmoot() { node "$0" "$@"; }; ${line}`, program()]).finished;
}

test("a megabyte arrives whole through a slow pipe", async () => {
  const world = deskWithTasks({ "shop/big": { body: MEGABYTE } });
  const { json } = await shell(world, "deskmoot task open shop big --json | (sleep 0.3; cat)");
  expect(json.body === MEGABYTE).toBe(true);
});

test("a reader that leaves early is no failure", async () => {
  const world = deskWithTasks({ "shop/big": { body: MEGABYTE } });
  const result = await shell(world, '(deskmoot task open shop big; echo "exit $?" >&2) | head -n 1');
  expect(result).toEqual({ status: 0, stdout: "title: big\n", stderr: "exit 0\n" });
});

test.runIf(existsSync("/dev/full"))("output that could not be written is a failure", async () => {
  const { status, stderr } = await shell(deskWithTasks({ "shop/pay": {} }), "deskmoot task list > /dev/full");
  expect(status).toBe(1);
  expect(stderr).toContain("ENOSPC");
});

test("stored text cannot drive the terminal, and loses nothing as data", async () => {
  const { cli } = deskWithTasks({ "shop/pay": { title: HOSTILE, blocker: HOSTILE } });
  const commands = ["task list", "task open shop pay", "task open shop pay --json", ["task", HOSTILE]];
  const [list, open, json, mistake] = await Promise.all(commands.map((command) => cli(command)));

  for (const { stdout, stderr } of [list, open, json, mistake]) expect(stdout + stderr).not.toMatch(OBEYED);
  expect(list.stdout).toContain("a\\x1b]0;title\\x07b");
  expect(load(open.stdout).title).toBe(HOSTILE);
  expect(json.json.title).toBe(HOSTILE);
});

test("no text at all keeps a control character, and JSON reads back as it was", () => {
  const pieces = fc.constantFrom("\x1b", "[", "31", "m", "\r", "\n", "\0", "\x9b", "\u2066", "\x7f", "é");
  const property = fc.property(fc.string({ unit: pieces }), (text) => {
    expect(safeText(text, { colour: true })).not.toMatch(OBEYED);
    expect(safeJson(text, 0)).not.toMatch(OBEYED);
    expect(JSON.parse(safeJson(text, 0))).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
