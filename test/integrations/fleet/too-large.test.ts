import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { pack } from "../../../src/integrations/fleet/dispatch/pack.ts";
import { runPayload } from "../../../src/integrations/fleet/worker/run-payload.ts";
import { Scratch } from "../../../src/integrations/fleet/worker/scratch.ts";
import { registry } from "../../../src/registry.ts";
import { RECORD_LIMIT_BYTES } from "../../../src/store/read.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

const hint = expect.stringContaining("Commit large inputs as files");

function packed(world, bytes) {
  const run = { id: "run-4f1c2ab9", site: { copy: [], setup: [], teardown: [] } };
  const job = {
    id: `${run.id}.sum`,
    name: "sum",
    project: "shop",
    action: "run",
    command: "true",
    prompt: ["a".repeat(bytes)],
  };
  return pack({ desk: new Store(world.desk), run, job }, randomUUID());
}

test("a job over the limit of a record is not sent", async () => {
  await expect(packed(scratch(), RECORD_LIMIT_BYTES)).rejects.toMatchObject({ code: "too-large", hint });
});

test("a job that outgrows a record only on the worker fails there, and is not handed back", async () => {
  const world = scratch();
  const payload = await packed(world, RECORD_LIMIT_BYTES - 20);
  const room = Scratch.open(world.env);
  room.prepare(new Store(world.desk), undefined);

  const { report } = await runPayload({ context: { registry }, env: world.env }, room, payload, undefined, {
    name: "far",
    desk: new Store(world.desk),
    warn: () => {},
  }).finally(() => room.clear());
  expect(report.failure).toEqual({ kind: "too-large", message: expect.stringContaining("32 MB"), hint });
});
