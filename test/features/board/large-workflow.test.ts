import { dump } from "js-yaml";
import { expect, test, vi } from "vitest";
import { updateJob } from "../../../src/engine/records/job.ts";
import { Board } from "../../../src/features/board/board.ts";
import { claimNext } from "../../../src/features/board/claim.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

const STAGES = 40;
const WORKER = { name: "w", types: [], worker: { agent: undefined } };
const names = Array.from({ length: STAGES }, (_, index) => `s${index}`);

test("a worker looks at a few records for each stage of a chain, however many wait behind it", async () => {
  const world = scratch();
  // The later stages are the more urgent, so they come first in every pass.
  const stages = names.map((name, index) => ({
    name,
    run: "true",
    from: index > 0 ? [names[index - 1]] : [],
    priority: 5 - Math.floor((5 * index) / STAGES),
  }));
  world.write({ "home/long.yaml": dump({ stages }) });
  const { root } = (await world.cli("workflow run long.yaml --board --json")).json;

  const desk = new Store(world.desk);
  const board = new Board(desk, (fault) => expect.fail(fault.message));
  board.survey();
  const looks = vi.spyOn(board, "job");
  const reads = vi.spyOn(desk, "find");

  for (const name of names) {
    expect(board.hasComeToRest(root), name).toBe(false);
    const { job, lock } = claimNext(board, WORKER);
    expect([job.name, claimNext(board, WORKER)]).toEqual([name, undefined]);
    updateJob(desk, job.id, (running) => ({ ...running, state: "done" }));
    lock.release();
  }

  expect(board.hasComeToRest(root)).toBe(true);
  expect(looks.mock.calls.length).toBeLessThan(20 * STAGES);
  expect(reads.mock.calls.filter(([, file]) => file === `jobs/${root}.yaml`)).toEqual([]);
});
