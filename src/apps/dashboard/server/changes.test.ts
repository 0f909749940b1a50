import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tryLock } from "../../../store/lock.ts";
import { LocalFiles } from "./changes.ts";

test("a poll finds a lock that was let go, and a watcher finds new output", async () => {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-attempt-"));
  const files = new LocalFiles();
  onTestFinished(() => {
    files.close();
    rmSync(folder, { recursive: true });
  });

  const told = vi.fn();
  const lock = tryLock(join(folder, "lock"));
  files.onChange(told);
  files.follow(folder);
  files.poll();
  expect(told).not.toHaveBeenCalled();

  lock.release();
  files.poll();
  expect(told).toHaveBeenCalledOnce();

  writeFileSync(join(folder, "stdout"), "A line.\n");
  await vi.waitFor(() => expect(told.mock.calls.length).toBeGreaterThan(1), 30_000);
});
