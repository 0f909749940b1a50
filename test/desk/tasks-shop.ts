import { join } from "node:path";
import { dump } from "js-yaml";
import { scriptedShop } from "../features/run/scripted-shop.ts";

export const [MAIN, CART] = ["main@shop", "driver.cart@shop"];

/** A project with a main seat and a driver in its worktree. `task` runs `task <verb> shop <rest>`. */
export function staffedShop() {
  const shop = scriptedShop();
  const file = (path) => join(shop.desk, "work/shop", path);
  shop.write({
    [join(shop.desk, "desk.yaml")]: dump({ desk: "desk", aliases: { "boss@shop": MAIN } }),
    [file("project.yaml")]: dump({
      project: "shop",
      repository: shop.repo.path,
      worktree_root: join(shop.root, "trees"),
      check: ["sh check.sh"],
    }),
  });

  function seat(local, branch) {
    const [role, name] = local.split(".");
    const worktree = name ? join(shop.root, "trees", name) : shop.repo.path;
    if (name) shop.repo.git("worktree", "add", "--quiet", "-b", branch, worktree);
    const record = { address: `${local}@shop`, role, project: "shop", worktree, branch };
    shop.write({ [file(`seats/${local}/seat.yaml`)]: dump(record) });
    return shop.checkout(worktree);
  }

  async function task(verb, rest, options?) {
    const { status, json } = await shop.cli(`task ${verb} shop ${rest} --json`, options);
    return status === 0 ? json : json.error.code;
  }

  seat("main", "main");
  return {
    ...shop,
    seat,
    task,
    cart: seat("driver.cart", "delivery/cart"),
    stored: (id) => shop.read(file(`tasks/${id}.yaml`)),
    amendCart: (fields) => shop.amend("shop/seats/driver.cart/seat.yaml", fields),
    add: (id, rest = "", coordinator = MAIN) =>
      task("add", `${id} --title Fix --coordinator ${coordinator} --done-when Works ${rest}`),
  };
}

export const NATIVE = { runtime: { application: "tmux", addresses: {}, wake: "native" } };
