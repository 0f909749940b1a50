import fc from "fast-check";
import { expect, test } from "vitest";
import { noticeOf } from "../../../src/features/live-seats/notices.ts";
import {
  holdsOnly,
  obstacleOn,
  parseScreen,
  unsentTextOf,
} from "../../../src/features/live-seats/tmux/screen.ts";

const RULE = "─".repeat(40);
const dim = (text) => `\x1b[2m${text}\x1b[0m`;

/** `▮` is a cursor that shows, and `▯` one that is hidden. */
function screen(rows, facts = {}) {
  const y = rows.findIndex((row) => /[▮▯]/.test(row));
  const cursor = { x: rows[y].search(/[▮▯]/), y, isShown: rows[y].includes("▮") };
  return parseScreen(rows.join("\n").replace(/[▮▯]/, ""), {
    cursor,
    isFull: false,
    drawsPrompt: false,
    ...facts,
  });
}

test.each([
  ["Claude Code", ["● Do you want to proceed?", RULE, "❯\u00a0▯", RULE, "  ? for shortcuts"]],
  ["a hint under a drawn cursor", [RULE, `❯ ▯\x1b[7mT\x1b[0m${dim('ry "fix it"')}`, RULE]],
  ["Codex", [RULE, `› ▮${dim("Ask Codex to do anything")}`, RULE]],
  ["Pi", [dim(RULE), "▯", dim(RULE), "/shop (main)"]],
  [
    "Gemini",
    [" Shift+Tab to accept edits", "", " > ▯  Type your message or @path/to/file", "", " workspace"],
  ],
  ["OpenCode", ["", "  ┃", "  ┃  ▮", "  ┃", "  ┃  Build", "  ╹▀▀▀▀▀▀▀▀"]],
  ["a program that reads lines", ["ready", "▮", ""]],
  ["a plain prompt", ["ready", "agent> ▮", ""]],
])("an empty prompt takes a notice: %s", (_name, rows) => {
  expect(obstacleOn(screen(rows))).toBeUndefined();
});

test.each([
  ["folder trust", [" ▯❯ No, exit", "   Yes", "", " enter to confirm · esc to cancel"], "asking"],
  ["a permission", [" Do you want to proceed?", " ▯❯ 1. Yes", "   2. No"], "asking"],
  ["Codex's menu", ["› 1. Trust and continue", "", "  enter continue · esc back", "", " ▯"], "asking"],
  ["a field in a dialog", [RULE, "> ▮", RULE, "enter submit  escape/ctrl+c cancel"], "asking"],
  ["a plain question", ["Delete it? [y/N]", "▮"], "asking"],
  ["a boxed dialog", ["│ ● 1. Trust folder │", "╰──────╯", "", "Restarting...", "▮"], "no empty prompt"],
  [
    "Codex before its first dialog",
    ["  >_ OpenAI Codex (v1)", RULE, "› ▮", RULE, "  ? for shortcuts"],
    "starting",
  ],
  ["half a line", [RULE, "❯ half▯", RULE], "not sent"],
  ["text after the cursor", [RULE, "❯ ▯h", RULE], "not sent"],
  ["coloured text", [RULE, "❯ ▯\x1b[38;5;2mhalf", RULE], "not sent"],
  ["text in the row above", [RULE, "❯ half", "  ▯", RULE], "no empty prompt"],
  ["text in the row below", [RULE, "› ▮", "  half", RULE], "no empty prompt"],
  ["shell mode", [RULE, "! ▯", RULE], "not sent"],
  ["a remote shell", ["me@far:~$ ▮"], "no empty prompt"],
  ["a turn under way", [RULE, "❯ ▯", RULE, "  esc to interrupt"], "at work"],
  ["Pi's turn", [`── ⠙ Working ${RULE}`, "▯", RULE], "at work"],
])("nothing is typed into %s", (_name, rows, reason) => {
  expect(obstacleOn(screen(rows))).toContain(reason);
});

test("a bare line is no prompt in an editor, or in an agent that is still starting", () => {
  expect(obstacleOn(screen(["▮", ""], { isFull: true }))).toBeDefined();
  expect(obstacleOn(screen(["▮", ""], { drawsPrompt: true }))).toBeDefined();
});

test("Enter is only for an input that holds the notice alone", () => {
  const holds = (...rows) => holdsOnly(screen(rows), "New mail for you");
  expect(holds(RULE, "❯ New mail", "  for you▯", RULE)).toBe(true);
  expect(holds(RULE, "❯ rm New mail", "  for you▯", RULE)).toBe(false);
  expect(holds("> New mail for you", "> ▮")).toBe(false);
  expect(holds("New mail for you", "▮")).toBe(false);
});

test("no subject puts a key, a shell's syntax or a file mention into a notice", () => {
  const syntax = fc.constantFrom("\r", "\n", "\x1b[A", "\x03", "$(x)", "`", ";", " @.env", "'", "\u009b");
  const subjects = fc.array(fc.oneof(syntax, fc.string({ unit: "binary" }))).map((parts) => parts.join(""));
  const message = { id: "M-1", from: "main@shop", to: "all", kind: "message", body: "the body" };

  const property = fc.property(subjects, (subject) => {
    const line = noticeOf({ thread: { id: "T-1", subject }, message }, { more: 0, isLastWake: false });
    expect(line).not.toMatch(/[\p{C}$`;&|<>()'"\\!#*]| @|the body/u);
    expect(line.length).toBeLessThan(400);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [
    "claude",
    `❯ \x1b[7mT\x1b[0m${dim('ry "fix it"')}`,
    "❯ x",
    (row) => ["❯ earlier", "", RULE, row, RULE, "  auto mode"],
  ],
  [
    "codex",
    `› ${dim("Ask Codex to do anything")}`,
    "›\r\n  x",
    (row) => ["› earlier", "", row, "", "  model"],
  ],
  [
    "gemini",
    " *   Type your message or @path/to/file",
    " > x",
    (row) => [" > earlier", "", row, "", " workspace"],
  ],
  ["pi", "\x1b[7m \x1b[0m", "x", (row) => [" earlier", RULE, row, RULE, "/shop (main)"]],
  [
    "opencode",
    "  ┃",
    "  ┃  x",
    (row) => ["  ┃  earlier", "", "  ┃", row, "  ┃", "  ┃  Build", "  ╹▀▀▀▀▀▀▀▀"],
  ],
])(
  "without a cursor, unsent text is told from hints and earlier prompts: %s",
  (agent, empty, typed, around) => {
    expect(unsentTextOf(agent, around(empty).join("\r\n"))).toBeUndefined();
    expect(unsentTextOf(agent, around(typed).join("\r\n"))).toContain("not sent");
  },
);
