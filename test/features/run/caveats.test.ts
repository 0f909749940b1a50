import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { addJob } from "../../../src/engine/records/job.ts";
import { createRun, runLockFile } from "../../../src/engine/records/run.ts";
import { driveRun } from "../../../src/engine/runner/drive-run.ts";
import { registry } from "../../../src/registry.ts";
import { acquireLock } from "../../../src/store/lock.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

test("a detached start names each key that may be billed, once, also for an agent not yet called on", async () => {
  const world = scratch();
  const models = ["claude", "codex"].map((id) => ({ id, runtime: id, executable: "true" }));
  world.write({ [`${world.desk}/models.yaml`]: dump({ schema: "atdd-workflow/models/v1", models }) });
  const desk = new Store(world.desk);
  const run = createRun(desk, { id: "run-4f1c2ab9", flow: "ask", title: "Why?", options: {} });
  addJob(desk, run, { key: "ask", name: "ask", action: "ask", agent: "claude", prompt: ["Why?"] });

  const notes = [];
  const env = { ...world.env, ANTHROPIC_API_KEY: "made-up", CODEX_API_KEY: "made-up" };
  const context = { env, registry, note: (text) => notes.push(text), selfCommand: ["true"] };
  await driveRun(
    context,
    desk,
    { run, lock: await acquireLock(runLockFile(desk, run.id)) },
    { detach: true },
  );

  expect(notes).toEqual([
    "claude may bill the API key in ANTHROPIC_API_KEY rather than a subscription.",
    "codex may bill the API key in CODEX_API_KEY rather than a subscription.",
  ]);
});
