import { dump } from "js-yaml";
import { expect, onTestFinished, test, vi } from "vitest";
import { staleSeats } from "../../../src/apps/dashboard/api/attention.ts";
import { createSeat } from "../../../src/desk/seats/seat.ts";
import { claimSeat } from "../../../src/features/live-seats/pi-observation.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

test("a reviewer whose Pi died needs a person only until its task is finished", () => {
  const world = scratch();
  const desk = new Store(world.desk);
  for (const status of ["review", "done"]) {
    const task = { title: "Pay", status, coordinator: "main@shop", done_when: [] };
    world.write({ [desk.path(`work/shop/tasks/${status}.yaml`)]: dump(task) });

    const address = `reviewer.${status}@shop`;
    createSeat(desk, {
      address,
      role: "reviewer",
      project: "shop",
      worktree: world.root,
      branch: "main",
      reviews: status,
    });
    claimSeat(desk, { seat: address, pid: process.pid, model: "model", cwd: world.root });
  }

  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + 600_000);
  expect(staleSeats(desk).map(({ subject }) => subject)).toEqual(["reviewer.review@shop"]);
});
