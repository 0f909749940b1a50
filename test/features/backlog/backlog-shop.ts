import { join } from "node:path";
import { dump, load } from "js-yaml";
import { defaultRoles } from "../../../src/desk/projects/project.ts";
import { scratch } from "../../support/scratch.ts";
import { decide } from "../run/scripted-shop.ts";

/** The driver notes its turn, plays the task's script if it has one, and lists what it found in `<task>.txt`. */
export function backlogShop(tasks) {
  const world = scratch();
  const repo = world.repository({ "check.sh": "! grep -r broken --include='*.txt' .\n" });
  const work = join(world.desk, "work/shop");
  world.agents({
    coder: `task=\${ATDD_WORKFLOW_SEAT#driver.}; task=\${task%@shop}
echo $task >> '${world.root}/turns'
ls > $task.txt
if [ -f '${world.root}/plays/'$task ]; then . '${world.root}/plays/'$task; fi`,
    critic: decide("approved"),
  });
  world.write({
    turns: "",
    [join(world.desk, "desk.yaml")]: "desk: mine\n",
    [join(work, "project.yaml")]: dump({
      project: "shop",
      repository: repo.path,
      check: "sh check.sh",
      roles: defaultRoles("main"),
    }),
  });

  const add = (more) => {
    for (const [id, { play, ...fields }] of Object.entries(more)) {
      const task = {
        title: id,
        status: "todo",
        coordinator: "main@shop",
        done_when: [{ text: id }],
        ...fields,
      };
      world.write({ ...(play && { [`plays/${id}`]: play }), [join(work, `tasks/${id}.yaml`)]: dump(task) });
    }
  };
  add(tasks);

  return {
    ...world,
    repo,
    add,
    task: (id) => load(world.read(join(work, `tasks/${id}.yaml`))),
    turns: () => world.read("turns").split("\n").filter(Boolean).sort(),
    /** A play that goes on until the test opens the door. */
    door: `while [ ! -f '${world.root}/open' ]; do sleep 0.05; done`,
  };
}

export const outcomes = ({ json }) => Object.fromEntries(json.map(({ task, outcome }) => [task, outcome]));
export const rowOf = ({ json }, id) => json.find(({ task }) => task === id);
