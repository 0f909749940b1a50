import { expect, onTestFinished, test, vi } from "vitest";
import { endProcess, stallDetector } from "../../src/process/follow.ts";
import { processMarker, processState } from "../../src/process/state.ts";
import { listFromPs } from "../../src/process/table.ts";
import { STRAYS, supervised } from "./supervised.ts";

test("input and arguments arrive unchanged, and a folder serves one start", async () => {
  const input = `-n "$(touch x)" '\\ é\n`.repeat(50_000);
  const argv = ["sh", "-c", 'cat; printf "%s|" "$PWD" "$@" >&2; exit 3', "sh", "", "a  *", "$HOME"];
  const { world, folder, run, start, output } = supervised("", { argv, input });
  expect(processState(folder)).toBe("unstarted");

  expect(await run()).toEqual({ how: "exited", status: 3 });
  expect(output() === input).toBe(true);
  expect(output("stderr")).toBe(`${world.home}||a  *|$HOME|`);
  expect(processState(folder)).toBe("finished");
  expect(start).toThrow(/already started/);
  expect(world.processes()).toEqual([]);
});

test.each([
  [{ argv: ["no-such-program"] }, 127, /no-such-program.*not found/],
  [{ cwd: "/no/such/folder" }, 126, /no\/such\/folder/],
  [{ argv: ["sh", "x".repeat(3_000_000)] }, 126, /cannot start.*E2BIG/],
])("a program that cannot start says why: %#", async (overrides, status, words) => {
  const { run, output } = supervised("true", overrides);
  expect(await run()).toEqual({ how: "exited", status });
  expect(output("stderr")).toMatch(words);
});

test("lines end at a newline alone, and no character is cut in two", async () => {
  const long = `x${"é".repeat(300_000)}`;
  const { run } = supervised("cat", { input: `a\u2028b\rc\n${long}\n\nlast` });
  const lines = [];
  await run({ onLine: (line) => lines.push(line === long ? "long" : line) });
  expect(lines).toEqual(["a\u2028b\rc", "long", "", "last"]);
});

test("a program that has said its last word and stays is ended", async () => {
  const { world, folder, run } = supervised("echo result; sleep 999");
  const lines = [];
  const ending = await run({ onLine: (line) => lines.push(line), isFinished: () => lines.length > 0 });

  expect([ending, lines, processState(folder)]).toEqual([{ how: "lingered" }, ["result"], "finished"]);
  expect(world.processes()).toEqual([]);
});

test("silence past the idle limit ends a program, whatever it logs to stderr", async () => {
  const { world, run } = supervised("while :; do echo warning >&2; sleep 0.02; done");
  expect(await run({ idleMs: 100 })).toEqual({ how: "stalled" });
  expect(world.processes()).toEqual([]);
});

test("silence is shown, and neither output, a running tool nor a sleeping machine is a stall", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const silences = [];
  let busy = true;
  const judge = stallDetector({ idleMs: 2500, isBusy: () => busy, onSilence: (ms) => silences.push(ms) });
  const after = (looks, gapMs, bytes) =>
    Array.from({ length: looks }, () => vi.advanceTimersByTime(gapMs) && judge(bytes)).at(-1);

  expect(after(100, 100, 0)).toBeUndefined();
  busy = false;
  expect(after(1, 8 * 3_600_000, 0)).toBeUndefined();
  expect(after(25, 100, 1)).toBeUndefined();
  expect(silences).toEqual([1000, 2000]);
  expect(after(2, 100, 1)).toBe("stalled");
});

test("an exit leaves no descendant, even one that left the group", async () => {
  const { world, start, printed, follow } = supervised(`${STRAYS} until [ -e go ]; do sleep 0.02; done`);
  start();
  await printed("ready");
  world.write({ "home/go": "" });

  expect(await follow()).toEqual({ how: "exited", status: 0 });
  expect(world.processes()).toEqual([]);
});

test("nor does an interruption, which spares another attempt's processes", async () => {
  const bystander = supervised("sleep 999");
  const { world, folder, start, printed, follow } = supervised(`${STRAYS} wait`);
  bystander.start();
  start();
  await printed("ready");

  const following = follow();
  await endProcess(folder);
  expect(await following).toEqual({ how: "interrupted" });
  expect(world.processes()).toEqual([]);
  expect(processState(bystander.folder)).toBe("alive");
});

test("a program that signals its own group still has its status recorded", async () => {
  expect(await supervised("kill 0; sleep 999").run()).toEqual({ how: "exited", status: 143 });
});

test("ps finds a process by its marker, as on systems without /proc", async () => {
  const { folder, start, printed, output } = supervised("echo $$ ready; sleep 999; exit");
  start();
  await printed("ready");

  const rows = listFromPs(processMarker(folder));
  expect(rows.find(({ pid }) => pid === Number.parseInt(output(), 10))).toMatchObject({ marked: true });
  expect(rows.find(({ pid }) => pid === process.pid)).toMatchObject({ marked: false });
});
