import { join } from "node:path";
import { dump, load } from "js-yaml";
import { expect } from "vitest";
import { defaultRoles } from "../../src/desk/projects/project.ts";
import { inProcess } from "../support/in-process.ts";
import { scratch } from "../support/scratch.ts";

export const MAIN = "main@shop";

/** A repository and a Desk with its main seat, to which a test adds seats and tasks in any state. */
export function staffedShop({ files = {}, policy = {} } = {}) {
  const world = scratch();
  const repo = world.repository({ "price.txt": "1\n", ".gitignore": "node_modules\n", ...files });
  const put = (file, record) => world.write({ [join(world.desk, file)]: dump(record) });
  const get = (file) => load(world.read(join(world.desk, "work/shop", file)));
  const seat = (local, fields) =>
    put(`work/shop/seats/${local}/seat.yaml`, { address: `${local}@shop`, project: "shop", ...fields });

  put("desk.yaml", { schema: "atdd-workflow/desk/v1", desk: "desk", application: "herdr" });
  put("work/shop/project.yaml", {
    project: "shop",
    repository: repo.path,
    worktree_root: join(world.root, "trees"),
    roles: defaultRoles("main"),
    ...policy,
  });
  seat("main", { role: "main", worktree: repo.path, branch: "main" });

  function linked(role, name, branch) {
    const worktree = join(world.root, "trees", name);
    repo.git("worktree", "add", "--quiet", "-b", branch, worktree, "main");
    seat(`${role}.${name}`, { role, worktree, branch });
    return world.checkout(worktree);
  }

  const task = (id, fields) =>
    put(`work/shop/tasks/${id}.yaml`, {
      title: id,
      status: "done",
      coordinator: MAIN,
      done_when: [{ text: "It works", proof: "CI run 7" }],
      ...fields,
    });

  const records = async () => {
    const list = "find work -name seat.yaml -o -path '*/tasks/*'";
    const { stdout } = await world.spawn(["sh", "-c", `cat $(${list} | sort)`], { cwd: world.desk }).finished;
    expect(stdout).toContain(MAIN);
    return stdout;
  };

  const call = inProcess(world, { cwd: repo.path });
  return {
    ...world,
    repo,
    put,
    get,
    seat,
    task,
    coordinator: (name) => linked("coordinator", name, `integration/${name}`),
    /** A driver with one task of the same name. */
    driver(name, fields = {}) {
      task(name, { assignee: `driver.${name}@shop`, ...fields });
      return linked("driver", name, `delivery/${name}`);
    },
    async ok(command, options?) {
      const result = await world.cli(command, options);
      expect(result.status, result.stderr).toBe(0);
      return result.stdout.trimEnd();
    },
    /** Also proves that the refusal changed no task or seat. */
    async refused(command, code) {
      const before = await records();
      const { status, error } = await call(command);
      expect({ status, code: error?.code }, error?.message).toEqual({ status: 1, code });
      expect(await records()).toBe(before);
      return error;
    },
  };
}
