import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tryLock } from "../../store/lock.ts";
import { Store } from "../../store/store.ts";
import { createRun, endRun, runLockFile } from "../records/run.ts";
import { answerRun } from "./control.ts";
import { lockIfIdle } from "./state.ts";

test("a runner that has recorded its end is waited for, and one at work is not", async () => {
  const desk = new Store(mkdtempSync(join(tmpdir(), "deskmoot-idle-")));
  onTestFinished(() => rmSync(desk.root, { recursive: true }));
  const open = createRun(desk, { id: "run-1", flow: "ask", title: "Ask", options: {} });
  const runner = tryLock(runLockFile(desk, open.id));
  expect(await lockIfIdle(desk, open)).toBeUndefined();

  const ended = endRun(desk, open.id, { outcome: "failed" });
  const [first, second] = [lockIfIdle(desk, ended), lockIfIdle(desk, ended)];
  runner?.release();
  const lock = await Promise.race([first, second]);
  expect(lock).toBeDefined();

  answerRun(desk, open.id, {});
  lock?.release();
  expect([await first, await second]).toContain(undefined);
});
