import { expect, test } from "vitest";
import { agentName } from "./occupancy.ts";

const LAUNCHES = [
  { executable: "claude" },
  { executable: "pi" },
  { executable: "sh", args: ["/srv/mine.sh"] },
];

test.each([
  ["/opt/bin/claude --resume", "claude"],
  ["/lib/claude-code/bin/claude.exe", "claude"],
  ["node --no-warnings /usr/bin/pi", "pi"],
  ["node /lib/node_modules/@google/gemini-cli/dist/index.js", "gemini-cli"],
  ["sh /srv/mine.sh", "mine.sh"],
  ["sh", undefined],
  ["-zsh", undefined],
  ["vim claude", undefined],
  ["node server.js pi", undefined],
])("%s", (line, name) => {
  expect(agentName(line.split(" "), LAUNCHES)).toBe(name);
});
