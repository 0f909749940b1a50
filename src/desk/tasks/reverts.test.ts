import { expect, test } from "vitest";
import { dependantsOf, revertTask, withRevertReason } from "./reverts.ts";

const landed = { target: "main", commit: "a1", at: "2026-01-01T00:00:00Z" };
const task = (id, depends_on, fields = {}) => ({
  project: "shop",
  id,
  status: "todo",
  depends_on,
  ...fields,
});

test("dependants are found through others, and none waits behind one that has landed", () => {
  const tasks = [
    task("far", ["near"]),
    task("near", ["base"]),
    task("in", ["base"], { status: "done", landed }),
    task("in-too", ["in"], { status: "done", landed }),
    task("behind", ["in"]),
    task("aside", ["base"], { discarded: { at: landed.at } }),
    task("other", []),
    task("base", [], { status: "done", landed }),
  ];
  expect(dependantsOf("base", tasks)).toEqual({
    waiting: ["shop/far", "shop/near"],
    landed: ["shop/in", "shop/in-too"],
  });
});

test("only the first run after a revert is told its reason, below the person's feedback", () => {
  const done = task("base", [], { status: "done", landed, done_when: [], run: { root: "run-1" } });
  const open = revertTask(
    done,
    { landed, commit: "b2", reason: "Too slow", run: "run-2" },
    "driver.base@shop",
  );

  expect(withRevertReason(open, "Cache it")).toMatch(/^Cache it\n\n.*Too slow$/);
  expect(withRevertReason({ ...open, run: { root: "run-3" } }, undefined)).toBeUndefined();
});
