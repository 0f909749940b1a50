import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { rememberCheckout, reportCheckoutChanges } from "../../../src/engine/agent-jobs/launch.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

test("the records of a Desk inside the checkout are no stray edits, though a link leads there", async () => {
  const world = scratch();
  const { path: checkout } = world.repository();
  const link = join(world.root, "link");
  symlinkSync(checkout, link);
  world.write({ [join(checkout, "desk/.gitignore")]: ".deskmoot/\n" });

  const notices = [];
  const work = {
    desk: new Store(join(link, "desk")),
    env: { DESKMOOT_SANDBOX: "off" },
    run: { site: { checkout, worktrees: join(link, "worktrees") } },
    job: { id: "run-1.implement", agent: "driver" },
    notice: (text) => notices.push(text),
  };
  await rememberCheckout(work);
  const written = ["desk/jobs/run-1.yaml", "worktrees/cart/a.js", "stray.js"];
  world.write(Object.fromEntries(written.map((path) => [join(checkout, path), "x"])));
  await reportCheckoutChanges(work);

  expect(notices).toEqual([expect.stringContaining("while driver worked: stray.js. If")]);
});
