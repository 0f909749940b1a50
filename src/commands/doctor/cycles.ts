import { isFinished, taskName } from "../../desk/task.ts";
import { taskWords } from "../status/next-step.ts";
import { type Finding, fault } from "./finding.ts";
import type { Survey } from "./survey.ts";

/** A finished task holds nobody up, so only cycles among the unfinished count. */
export function examineCycles({ tasks }: Survey): Finding[] {
  const open = new Map(tasks.rows.filter((task) => !isFinished(task)).map((task) => [taskName(task), task]));
  const dependenciesOf = (name: string): string[] => {
    const { project = "", depends_on = [] } = open.get(name) ?? {};
    return depends_on.map((id) => taskName({ project, id }));
  };

  const explored = new Set<string>();
  return [...open].flatMap(([name]) => {
    const cycle = cycleFrom(name, dependenciesOf, explored);
    const first = cycle && open.get(cycle[0] ?? "");
    if (!first) return [];

    return fault(
      `These tasks wait for each other: ${cycle.join(" → ")}.`,
      `deskmoot task amend ${taskWords(first)} --depends-on '<the others>'`,
    );
  });
}

/** Depth first, with a stack of its own, since a chain of tasks can be longer than the call stack. */
function cycleFrom(
  start: string,
  nextOf: (name: string) => string[],
  explored: Set<string>,
): string[] | undefined {
  const stack = [{ name: "", untried: [start] }];
  const way = new Set<string>();

  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.untried.pop();
    if (next === undefined) {
      way.delete(top.name);
      stack.pop();
    } else if (way.has(next)) {
      const names = [...way];
      return [...names.slice(names.indexOf(next)), next];
    } else if (!explored.has(next)) {
      explored.add(next);
      way.add(next);
      stack.push({ name: next, untried: nextOf(next) });
    }
  }
  return undefined;
}
