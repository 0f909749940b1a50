import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import which from "which";
import { bundle, PROJECT_ROOT } from "../../../scripts/bundle.mjs";
import { scratch } from "../../support/scratch.ts";

const folder = mkdtempSync(join(tmpdir(), "deskmoot-probe-"));
let program: string;

beforeAll(async () => {
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(folder, "node_modules"));
  ({ program } = await bundle(folder, { entry: "test/apps/cli/probe.ts" }));
});
afterAll(() => rmSync(folder, { recursive: true }));

function probe() {
  const world = scratch();
  const start = (args, options) => world.spawn(["node", program, ...args], options);
  return { ...world, start, cli: (args, options) => start(args, options).finished };
}

test("each kind of input reaches the command as its value", async () => {
  const flags = "--check a --check=-b --depends-on x,y --timeout 1m30s --mode squash --dry-run".split(" ");
  const env = { ATDD_WORKFLOW_SEAT: "main@shop" };

  expect((await probe().cli(["--json", "echo", "- fix $(this)", ...flags], { env })).json).toEqual({
    goal: "- fix $(this)",
    check: ["a", "-b"],
    dependsOn: ["x", "y"],
    rounds: 3,
    timeout: 90_000,
    mode: "squash",
    by: "main@shop",
    dryRun: true,
  });
});

test("after -- nothing is a flag", async () => {
  expect((await probe().cli(["echo", "--json", "--", "--help"])).json.goal).toBe("--help");
});

test.for([
  ["echo", "Missing <goal>."],
  ["echo a b", 'has no use for "b"'],
  ["echo a --chekc x", "There is no option --chekc here.\nhint: Did you mean --check?"],
  ["echo a -check x", "Did you mean --check?"],
  ["echo a --rounds 1 --rounds 2", "--rounds was given twice."],
  ["echo a --rounds", "--rounds needs a value."],
  ["echo a --check --dry-run", "--check needs a value."],
  ["echo a --dry-run=no", "--dry-run takes no value."],
  ["echo a --rounds 1.5", "--rounds must be a whole number from 1 to 9"],
  ["echo a --timeout 30", '--timeout: "30" is not a duration.'],
  ["echo a --mode sqash", "Did you mean squash?"],
  ["echo a --goal-file f", "Give <goal> or --goal-file, not both."],
  ["echo - --body -", "Only one text can come from stdin."],
])("%s is wrong usage", async ([line, message]) => {
  expect(await probe().cli(line.split(" "))).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("a megabyte of text arrives unchanged from a file or stdin", async () => {
  const { cli, write } = probe();
  const text = "-\"é\" '$(x)' 日本\r\n".repeat(50_000);
  write({ "home/goal.txt": `\ufeff${text}` });

  const { json } = await cli(["echo", "--goal-file", "goal.txt", "--body", "-", "--json"], { input: text });
  expect([json.goal === text, json.body === text]).toEqual([true, true]);
});

test.for([
  ["missing.txt", "does not exist"],
  [".", "is a folder"],
  ["latin.txt", "is not UTF-8 text"],
  ["/dev/zero", "is over the limit of 2,000,000 bytes"],
])("text from %s is refused", async ([file, message]) => {
  const { cli, write } = probe();
  write({ "home/latin.txt": Buffer.from("café au lait", "latin1") });

  const { status, json } = await cli(["echo", "--goal-file", file, "--json"]);
  expect([status, json.error.message]).toEqual([1, `The file ${file} ${message}.`]);
});

test("a pause exits 3, and a fault of ours exits 1 without a stack", async () => {
  const { cli } = probe();
  expect(await cli(["pause"])).toEqual({ status: 3, stdout: "shown\n", stderr: "" });

  const { status, stderr } = await cli(["crash"]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^error: .*\nhint: This is a fault in Deskmoot.*\n$/);
});

test("Ctrl-C lets the command clean up and exits 130, with plain progress off a terminal", async () => {
  const { start, waitFor } = probe();
  const live = start(["wait"]);
  await waitFor(() => live.stderr.includes("waiting"));

  live.kill("SIGINT");
  expect(await live.finished).toMatchObject({ status: 130, stderr: "… waiting\ncleaned up\n" });
});

test("a stream is one JSON line an item, and ends when its reader does", async () => {
  const { finished } = scratch().spawn(["sh", "-c", 'node "$0" count --json | head -n 2', program]);
  expect(await finished).toEqual({ status: 0, stdout: '{"count":1}\n{"count":2}\n', stderr: "" });
});

// util-linux's `script` gives a command a real terminal. The one on macOS takes other arguments.
const script = process.platform === "linux" && which.sync("script", { nothrow: true });

test.runIf(script)("a terminal shows the step, its time and its detail, live and in colour", async () => {
  const { spawn, waitFor } = scratch();
  const live = spawn(
    [script, "--quiet", "--command", 'stty cols 80 rows 24; node "$PROBE" wait', "/dev/null"],
    {
      env: { PROBE: program, TERM: "xterm" },
    },
  );

  await waitFor(() => / · [\d.]+s · for a signal/.test(live.stdout));
  expect(live.stdout).toContain("waiting\x1b[2m · ");
});
