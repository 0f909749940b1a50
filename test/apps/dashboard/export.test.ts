import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { launchChromium, watchForFaults } from "./support/chromium.ts";
import { expectAccessible } from "./support/dashboard.ts";
import { implemented, judged, stage } from "./support/stage.ts";

const LABEL = "team/report";
const payload = (field) => `${field}:</title></style><img src=x data-attack onerror=alert(1)>\x1b[2J\u202e`;
const MARKDOWN = "**Bold** [dead](/jobs) [script](javascript:alert(2)) ![image](picture.png)";

test("both reports open from disk, whole and inert, and replace nothing but a report", async () => {
  const world = scratch();
  const act = stage(world);
  const repo = world.repository();

  const finding = { title: payload("finding"), severity: "high", file: "a.js", line: 1 };
  const flags = [
    "--check",
    "true",
    "--done-when",
    payload("criterion"),
    "--rounds",
    "1",
    "--workflow",
    LABEL,
  ];
  const { project, task } = await act(["run", `goal:</title><b data-attack>\n\n${MARKDOWN}`, ...flags], {
    repo,
    exit: 1,
    turns: [
      implemented(payload("answer"), { "a.js": `${payload("code")}\n` }),
      judged("changes_requested", payload("verdict"), [finding]),
    ],
  });
  await act([
    "workflow",
    "note",
    LABEL,
    payload("note"),
    "--author",
    payload("author"),
    "--pane",
    payload("pane"),
  ]);

  const { file: workflowFile } = await act(["workflow", "export", LABEL]);
  const { file: taskFile } = await act(["task", "export", project, task]);
  expect(workflowFile).toMatch(/\/workflow-team--report\.html$/);

  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const context = await browser.newContext();
  const faults = [];
  watchForFaults(context, "file://", faults);
  const page = await context.newPage();

  const reports = [
    [workflowFile, ["goal", "note", "author", "pane"]],
    [taskFile, ["goal", "criterion", "answer", "verdict", "finding", "code"]],
  ];
  for (const [file, fields] of reports) {
    await page.goto(pathToFileURL(file).href);

    const text = await page.locator("body").innerText();
    for (const field of fields) expect(text).toContain(`${field}:</title>`);
    for (const unwanted of ["\x1b", "\u202e", "just now"]) expect(text).not.toContain(unwanted);
    expect(await page.locator("[data-attack], script, button, [href], [src], [style]").count()).toBe(0);
    expect(await page.locator("h1").evaluate((heading) => getComputedStyle(heading).fontSize)).toBe("24px");
    await expectAccessible(page);
  }
  expect(await page.locator(".markdown strong").first().innerText()).toBe("Bold");
  expect(await page.locator(".diff-line").innerText()).toMatch(/code:.*finding:/s);
  expect(faults).toEqual([]);

  await page.evaluate(() =>
    document.head.append(Object.assign(document.createElement("script"), { text: "ran = 1" })),
  );
  expect(await page.evaluate(() => "ran" in globalThis)).toBe(false);

  await act(["workflow", "export", LABEL, "--out", taskFile]);
  expect(readFileSync(taskFile, "utf8")).toContain(`<h1>${LABEL}</h1>`);

  const folder = join(world.root, "mine");
  world.write({ "mine/index.html": "<!doctype html>Mine" });
  mkdirSync(join(folder, "folder"));
  symlinkSync("index.html", join(folder, "link"));
  for (const name of readdirSync(folder)) {
    const refused = await act(["workflow", "export", LABEL, "--out", join(folder, name)], { exit: 1 });
    expect(refused.error.code).toBe("exists");
  }
  await act(["workflow", "export", "mistyped", "--out", join(folder, "new.html")], { exit: 1 });
  expect(readdirSync(folder)).toEqual(["folder", "index.html", "link"]);
  expect(readFileSync(join(folder, "index.html"), "utf8")).toBe("<!doctype html>Mine");
}, 120_000);
