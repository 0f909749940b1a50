import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { FAULTS } from "../../soak/faults/faults.ts";
import { canUnshare } from "../../soak/namespace.ts";
import { startProcess } from "../support/processes.ts";

const ROOT = join(import.meta.dirname, "../..");

test("a short soak with every kind of fault breaks no promise", { timeout: 600_000 }, async () => {
  const args = ["--seed", "1", "--kills", "12", "--program", inject("build").program];
  const soak = startProcess([process.execPath, "--import", "tsx", "soak/main.ts", ...args], {
    cwd: ROOT,
    env: { PATH: process.env.PATH },
  });
  onTestFinished(() => void soak.kill("SIGKILL"));

  const { status, stdout, stderr } = await soak.finished;
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^12 kills in \d+ s: every promise held/m);

  const hasMounts = canUnshare();
  for (const { name, needsMounts } of FAULTS) {
    expect(stdout).toMatch(new RegExp(`^${name} +${needsMounts && !hasMounts ? "NOT TRIED" : "[1-9]"}`, "m"));
  }
});
