import fc from "fast-check";
import { expect, test } from "vitest";
import { isAllowedCommand, permissionOutcome, permits } from "./acp-turn.ts";

const allow = ["npm test", "make gen && make lint > lint.log"];
const locate = (path) => (path.includes("broken") ? undefined : path.replace("/job/link", "/elsewhere"));
const modesFor = (call) =>
  ["read", "edit", "full"].filter((mode) => permits(call, { mode, allow, folder: "/job", locate })).join(" ");
const on = (kind, ...paths) => ({ kind, locations: paths.map((path) => ({ path })) });
const running = (rawInput, title = "npm test") => ({ kind: "execute", rawInput, title });

test.each([
  [on("read", "/job/a.js"), "read edit full"],
  [on("search"), "read edit full"],
  [on("read", "/home/key"), "full"],
  [on("edit", "/job/new/a.js", "..b.js"), "edit full"],
  [on("edit"), "full"],
  [on("delete", "/job"), "full"],
  [on("move", "/job/a.js", "/job-two/a.js"), "full"],
  [on("edit", "/job/link/a.js"), "full"],
  [on("edit", "/job/link/../a.js"), "full"],
  [on("edit", "/job/broken"), "full"],
  [on("edit", "~/a.js"), "full"],
  [on("edit", "/job/.GIT/config"), "full"],
  [{ ...on("edit", "a.js"), content: [{ type: "diff", path: "/b.js" }] }, "full"],
  [{ ...on("edit", "a.js"), rawInput: { file_path: "/b.js" } }, "full"],
  [running(undefined), "edit full"],
  [running({ command: ["bash", "-lc", "npm test"] }), "edit full"],
  [running({ command: ["npm", "test", "a b"] }), "edit full"],
  [running({ command: "rm a.js" }), "full"],
  [running({ script: "rm a.js" }), "full"],
  [running({ command: "npm test", cwd: "/elsewhere" }), "full"],
  [on("fetch"), "full"],
  [on("switch_mode"), "full"],
  [on(undefined, "a.js"), "full"],
])("%j is permitted in: %s", (call, modes) => {
  expect(modesFor(call)).toBe(modes);
});

test("allowed commands take plain arguments and may be joined", () => {
  const lines = [...allow, "npm test -- -t 'a; $b' \"c|d\" 2>&1", "make gen && npm test\nmake lint é"];
  expect(lines.filter((line) => !isAllowedCommand(line, allow))).toEqual([]);
});

test("nothing else gets past an allowed command", () => {
  const tails = ["s", " > a", " 2>&1a", " & rm a", " $(rm a)", ' "`rm a`"', " <(rm a)", " #'\nrm a #'", " '"];
  const lines = ["", ";", "A=1 npm test", ...tails.map((tail) => `npm test${tail}`)];
  expect(lines.filter((line) => isAllowedCommand(line, allow))).toEqual([]);

  const filler = fc.array(fc.constantFrom(" ", "a", "'b;'", '"c\'"', " 2>&1", "\\", "#", "; npm test"));
  const joint = fc.constantFrom(";", "&&", "||", "|", "&", "\n");
  fc.assert(
    fc.property(
      filler,
      joint,
      (words, by) => !isAllowedCommand(`npm test ${words.join("")}${by}rm a`, allow),
    ),
    { seed: 1 },
  );
});

test("a lasting permission is given only in full mode", () => {
  const offered = (...kinds) => kinds.map((kind) => ({ kind, optionId: kind }));
  const all = offered("allow_always", "allow_once", "reject_always", "reject_once");
  expect(permissionOutcome(true, all, "full").optionId).toBe("allow_once");
  expect(permissionOutcome(false, all, "edit").optionId).toBe("reject_once");
  expect(permissionOutcome(true, offered("allow_always"), "edit")).toEqual({ outcome: "cancelled" });
  expect(permissionOutcome(true, offered("allow_always"), "full").optionId).toBe("allow_always");
});
