import { join } from "node:path";
import { dump } from "js-yaml";
import { deskWithTasks } from "../../apps/cli/tasks.ts";

export const DRIVER = "driver.cart@shop";

/** A Desk with these tasks, the seats main@shop and `DRIVER`, and `put` to write more records into it. */
export function staffedDesk(tasks) {
  const world = deskWithTasks(tasks);
  const put = (file, record) =>
    world.write({ [join(world.desk, file)]: typeof record === "string" ? record : dump(record) });
  const seat = (local, role, branch) =>
    put(`work/shop/seats/${local}/seat.yaml`, {
      address: `${local}@shop`,
      role,
      project: "shop",
      worktree: join(world.root, local),
      branch,
    });

  put("work/shop/project.yaml", { project: "shop" });
  seat("main", "main", "main");
  seat("driver.cart", "driver", "delivery/cart");
  return { ...world, put, seat, seatFolder: join(world.desk, "work/shop/seats/driver.cart") };
}
