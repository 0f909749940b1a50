import { join } from "node:path";
import { dump } from "js-yaml";
import { scratch } from "../../support/scratch.ts";

/** A scratch world whose default Desk holds these tasks, given as `<project>/<id>` and fields or raw text. */
export function deskWithTasks(tasks) {
  const world = scratch();
  world.write({ [join(world.desk, "desk.yaml")]: "desk: desk\n" });

  for (const [name, fields] of Object.entries(tasks)) {
    const [project, id] = name.split("/");
    const defaults = {
      title: id,
      status: "todo",
      coordinator: `main@${project}`,
      done_when: [{ text: "It works" }],
    };
    world.write({
      [join(world.desk, "work", project, "project.yaml")]: `project: ${project}\n`,
      [join(world.desk, "work", project, "tasks", `${id}.yaml`)]:
        typeof fields === "string" ? fields : dump({ ...defaults, ...fields }),
    });
  }
  return world;
}
