import { join } from "node:path";
import { dump } from "js-yaml";
import { postMessage } from "../../../src/desk/mail/post.ts";
import { startThread } from "../../../src/desk/mail/thread.ts";
import { Store } from "../../../src/store/store.ts";
import { scratch } from "../../support/scratch.ts";

export const MAIN = "main@shop";
export const LEAD = "coordinator.pay@shop";
export const CART = "driver.cart@shop";
export const TAX = "driver.tax@shop";

/** A Desk with four seats and one thread between them all and the operator. */
export function office() {
  const world = scratch();
  const put = (file, record) => world.write({ [join(world.desk, file)]: dump(record) });

  put("desk.yaml", { desk: "desk", application: "tmux", aliases: { "cart@shop": CART } });
  const groups = { "drivers@shop": { role: "driver" }, "leads@shop": { members: [MAIN, LEAD] } };
  put("work/shop/project.yaml", { project: "shop", groups });
  for (const address of [MAIN, LEAD, CART, TAX]) {
    const [local] = address.split("@");
    const seat = { address, role: local.split(".")[0], project: "shop", worktree: "/w", branch: "main" };
    put(`work/shop/seats/${local}/seat.yaml`, seat);
  }

  const desk = new Store(world.desk);
  const participants = ["leads@shop", "drivers@shop", "operator@desk"];
  const thread = startThread(desk, { participants, subject: "Totals" }).id;
  const post = (changes) => postMessage(desk, { thread, from: LEAD, to: [CART], body: "Hi", ...changes });
  const bodies = async (args = CART, options = {}) =>
    (await world.cli(`inbox ${args} --json`, options)).json.map(({ message }) => message.body);

  return { ...world, store: desk, put, thread, post, bodies };
}
