import { readdirSync } from "node:fs";
import { join } from "node:path";
import { dump, load } from "js-yaml";
import { expect } from "vitest";
import { createDesk } from "../../src/desk/create.ts";
import { createProject, defaultRoles } from "../../src/desk/projects/project.ts";
import { Store } from "../../src/store/store.ts";
import { inProcess } from "../support/in-process.ts";
import { scratch } from "../support/scratch.ts";

/** A Desk with the project `shop`, its repository and no seats. */
export function shop({ trunk = "main", roles = {} } = {}) {
  const world = scratch();
  const repository = world.repository();
  repository.git("branch", "--move", trunk);
  const trees = join(world.root, "trees");
  createDesk(world.desk);
  const store = new Store(world.desk);
  createProject(store, {
    project: "shop",
    repository: repository.path,
    worktree_root: trees,
    roles: { ...defaultRoles(trunk), ...roles },
  });

  const put = (file, record) =>
    world.write({ [join(world.desk, file)]: typeof record === "string" ? record : dump(record) });

  return {
    ...world,
    repository,
    trees,
    store,
    put,
    record: (file) => load(world.read(join(world.desk, file))),
    task: (id, coordinator, fields = {}) =>
      put(`work/shop/tasks/${id}.yaml`, {
        title: id,
        status: "todo",
        coordinator,
        done_when: [{ text: "Works" }],
        ...fields,
      }),

    /** Spawns these seats of the shop in turn, without starting Node.js. */
    async staff(...seats) {
      const call = inProcess(world, { cwd: repository.path });
      for (const seat of seats) expect((await call(`spawn shop ${seat}`)).error).toBeUndefined();
    },

    async ok(line, options = {}) {
      const result = await world.cli(line, options);
      expect(result.status, result.stderr).toBe(0);
      return result.stdout.trimEnd();
    },

    /** Every record, branch and worktree. */
    state: () => ({
      records: readdirSync(join(world.desk, "work"), { recursive: true, encoding: "utf8" })
        .filter((file) => file.endsWith(".yaml"))
        .map((file) => [file, world.read(join(world.desk, "work", file))]),
      branches: repository.git("branch", "--list"),
      worktrees: repository.git("worktree", "list"),
    }),
  };
}

/** Runs each line, and expects its error code and no change. */
export async function expectRefusals(world, refusals, { env = {} } = {}) {
  const before = world.state();
  const call = inProcess({ ...world, env: { ...world.env, ...env } }, { cwd: world.repository.path });
  const codes = {};
  for (const line of Object.keys(refusals)) codes[line] = (await call(line)).error?.code;

  expect(codes).toEqual(refusals);
  expect(world.state()).toEqual(before);
}
