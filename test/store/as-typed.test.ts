import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readProject } from "../../src/desk/projects/project.ts";
import { SETTINGS } from "../../src/desk/settings.ts";
import { StoredTaskSchema } from "../../src/desk/tasks/schema.ts";
import { projectFiles } from "../../src/ecosystems/project-files.ts";
import { evidentCommands } from "../../src/ecosystems/table.ts";
import { parseResult } from "../../src/features/review/result-file.ts";
import { titleOf } from "../../src/features/tasks/open-task.ts";
import { Store } from "../../src/store/store.ts";
import { decodeSpelled } from "../../src/store/yaml/decode.ts";
import { rewrite } from "../../src/store/yaml/rewrite.ts";

const settings = (text) => decodeSpelled(SETTINGS.schema, "desk.yaml", `desk: a\n${text}`, SETTINGS).record;
const TASK = "title: Pay\nstatus: todo\ncoordinator: main@shop\ndone_when: []\n";

function finished(saved) {
  const { record, text } = decodeSpelled(StoredTaskSchema, "task.yaml", saved);
  return rewrite("task.yaml", text, record, { ...record, status: "done" });
}

test.each([
  'Limits:\n  CHECKS: "2"\nmultiplexer: { closeInactive: Yes }\n',
  "limits: { checks: 2.0 }\nmultiplexer:\n  close-inactive: on\n---\n",
  "x: &usual { checks: 2 }\nlimits: { <<: *usual }\nmultiplexer: { close_inactive: 'true' }\n",
])("settings are read as they were meant: %j", (text) => {
  expect(settings(text)).toMatchObject({ limits: { checks: 2 }, multiplexer: { close_inactive: true } });
});

test.each([
  ["limit:\n  checks: 2\n", /:2: The field limit would be passed over. Did you mean limits\?/],
  ["notify: a\nNotify: b\n", /:3: .*duplicated/],
  ["notify: ! grep -q a\n", /:2: A value that starts with `!`/],
  ["notify: say fixed #12\n", /:2: YAML takes ` #` for the start of a comment/],
  ["notify: “say done”\n", /:2: Curly quotes/],
  ["notify: say\u00a0done\n", /:2: A no-break space/],
  ["limits:\n\u00a0\u00a0checks: 2\n", /:3: A no-break space/],
  ["```\nlimits: {}\n", /:2: This line is a Markdown code fence/],
  ["limits: { checks: '1.000' }\n", /must be a number/],
  ["---\ndesk: b\n", /:2: A second document/],
  [`a: &a ${"a".repeat(100_000)}\nb: [${"*a,".repeat(400)}]`, /aliases/],
])("what would be misread is refused with its line and cause: %#", (text, message) => {
  expect(() => settings(text)).toThrow(message);
});

test("quotes, comments and fields of one's own are taken at their word", () => {
  const text = 'notify: "! say #1" #2\nlimits: { checks: 2 } #3\nowner: say “hi” # 4\n';
  expect(settings(text)).toMatchObject({ notify: "! say #1", owner: "say “hi”" });
});

test("an edit respells keys, and leaves the rest as it was typed", () => {
  const saved =
    "\uFEFF---\r\nTitle: Pay # soon\r\nStatus: To Do\r\ncoordinator: a\r\nDone when: []\r\ndependsOn: cart\r\n---\r\n";
  expect(decodeSpelled(StoredTaskSchema, "task.yaml", saved).record).toMatchObject({
    status: "todo",
    depends_on: ["cart"],
  });
  expect(finished(saved)).toBe(
    "\uFEFF---\r\ntitle: Pay # soon\r\nstatus: done\r\ncoordinator: a\r\ndone_when: []\r\ndepends_on: cart\r\n---\r\n",
  );
  expect(finished(`${TASK}tags: { urgent }\n`)).toContain("status: done");
});

test.each(["\n", "\r\n"])("a huge file is edited a field at a time, and loses no comment: %j", (lineEnd) => {
  const huge = (text) => `# Kept.\n${text}x: |\n  ${",".repeat(250_000)}\n`.replaceAll("\n", lineEnd);
  const saved = huge(`${TASK}blocker: Rain\n`);
  const { record } = decodeSpelled(StoredTaskSchema, "task.yaml", saved);

  expect(
    rewrite("task.yaml", saved, record, { ...record, status: "done", blocker: undefined, body: "B" }),
  ).toBe(`${huge(TASK.replace("todo", "done"))}body: B${lineEnd}`);
  expect(() => finished(huge(TASK.replace("todo", "todo # soon")))).toThrow("too large to be edited");
  expect(() => finished(huge(`y: "a\nstatus: todo\n b"\n${TASK}`))).toThrow("too large to be edited");
  expect(() => finished(huge(`${TASK}depends_on: [1]\n`))).toThrow("depends_on[0] must be text, not 1");
});

test("a record of too many values is refused while it is read", () => {
  expect(() => finished(`${TASK}x: [${"a,".repeat(3_000_000)}]`)).toThrow(
    "more than 3000000 keys and values",
  );
});

test("a review's result is read as it was meant", () => {
  const saved = 'Decision: approve\nRationale: 1.10\nconfidence: "0.9"\nobserved:\n';
  expect(parseResult("result.yaml", saved, { profile: false })).toEqual({
    decision: "APPROVE",
    rationale: "1.10",
    confidence: 0.9,
  });
});

test.each(["#\u00a0Pay\u00a0twice", "\r\n#\tPay twice\rNow", "\x1b[32m# Pay twice\x1b[0m"])(
  "a goal's title is its first line, without the marks around it: %j",
  (goal) => expect(titleOf(goal)).toBe("Pay twice"),
);

test("a byte order mark hides no first rule of a makefile", async () => {
  const { check } = await evidentCommands(
    projectFiles(["Makefile"], async () => "\uFEFFtest:\r\n\ttrue\r\n"),
    {},
  );
  expect(check).toEqual(["make test"]);
});

test("a project takes its name from its folder, and a slip does not switch its protection off", () => {
  const desk = new Store(mkdtempSync(join(tmpdir(), "deskmoot-typed-")));
  onTestFinished(() => rmSync(desk.root, { recursive: true }));
  mkdirSync(desk.path("work/shop"), { recursive: true });

  writeFileSync(desk.path("work/shop/project.yaml"), "Protect: secrets/**\n");
  expect(readProject(desk, "shop")).toMatchObject({ project: "shop", protect: ["secrets/**"] });
  writeFileSync(desk.path("work/shop/project.yaml"), "protected: secrets/**\n");
  expect(() => readProject(desk, "shop")).toThrow("Did you mean protect?");
});
