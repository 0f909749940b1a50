// The rules of tasks, told again as briefly as possible. Each step gives its command line, whether the rules
// allow it, and what it then does to the model: a map from id to task.
import fc from "fast-check";
import { CART, MAIN } from "./shop.ts";

const PAY = "driver.pay@shop";
const IDS = ["a", "b", "c"];

const reaches = (tasks, from, goal) =>
  from === goal || tasks[from].needs.some((next) => reaches(tasks, next, goal));
const canNeed = (tasks, id, needs) => needs.every((need) => tasks[need] && !reaches(tasks, need, id));
const isReady = (tasks, task) => task.needs.every((need) => tasks[need].status === "done");

/** A step on an existing task, open to the seats that `who` names, in the statuses `from`. */
function move({ who, from, flags = () => "", needs = () => true, change }) {
  return (verb, choice, tasks) => {
    const task = tasks[choice.id];
    const entitled = task ? who(task) : [];
    const by = choice.actor ?? entitled.find(Boolean) ?? MAIN;
    return {
      line: `task ${verb} shop ${choice.id} --by ${by} ${flags(choice)}`,
      allowed: entitled.includes(by) && from.includes(task.status) && needs(task, choice, tasks),
      apply: () => Object.assign(task, change(task, choice)),
    };
  };
}

const assignee = (task) => [task.assignee];
const coordinator = () => [MAIN];

const STEPS = {
  add: (verb, { id, driver, needs, staffed }, tasks) => ({
    line: [
      `task ${verb} shop ${id} --title T --coordinator ${MAIN} --done-when One --done-when Two`,
      staffed ? `--assignee ${driver}` : "",
      needs.length > 0 ? `--depends-on ${needs}` : "",
    ].join(" "),
    allowed: !tasks[id] && canNeed(tasks, id, needs),
    apply() {
      tasks[id] = {
        status: "todo",
        assignee: staffed ? driver : undefined,
        needs,
        proofs: [undefined, undefined],
      };
    },
  }),
  amend: (verb, { id, other }, tasks) => ({
    line: `task ${verb} shop ${id} --depends-on ${other}`,
    allowed: id in tasks && canNeed(tasks, id, [other]),
    apply: () => Object.assign(tasks[id], { needs: [other] }),
  }),
  assign: move({
    who: coordinator,
    from: ["todo"],
    flags: ({ driver }) => `--assignee ${driver}`,
    needs: (task) => !task.assignee,
    change: (_task, { driver }) => ({ assignee: driver }),
  }),
  start: move({
    who: assignee,
    from: ["todo"],
    needs: (task, _choice, tasks) => isReady(tasks, task),
    change: () => ({ status: "in_progress" }),
  }),
  prove: move({
    who: assignee,
    from: ["in_progress"],
    flags: ({ item, text }) => `--item ${item} --proof ${text}`,
    needs: (_task, { item }) => item <= 2,
    change: (task, { item, text }) => ({ proofs: task.proofs.with(item - 1, text) }),
  }),
  review: move({
    who: assignee,
    from: ["in_progress"],
    needs: (task) => task.proofs.every(Boolean),
    change: () => ({ status: "review", blocker: undefined }),
  }),
  return: move({ who: coordinator, from: ["review"], change: () => ({ status: "in_progress" }) }),
  done: move({ who: coordinator, from: ["review"], change: () => ({ status: "done", blocker: undefined }) }),
  block: move({
    who: (task) => [task.assignee, MAIN],
    from: ["todo", "in_progress", "review"],
    flags: ({ text }) => `--reason ${text}`,
    change: (_task, { text }) => ({ blocker: text }),
  }),
  unblock: move({
    who: coordinator,
    from: ["todo", "in_progress"],
    needs: (task, _choice, tasks) => Boolean(task.blocker) && isReady(tasks, task),
    change: () => ({ blocker: undefined }),
  }),
};

export const VERBS = Object.keys(STEPS);

export const choices = fc.record({
  // Left to chance alone, hardly any task would get as far as review.
  verb: fc.oneof(fc.constant(undefined), fc.constantFrom(...VERBS)),
  id: fc.constantFrom(...IDS),
  other: fc.constantFrom(...IDS),
  needs: fc.oneof({ weight: 3, arbitrary: fc.constant([]) }, fc.subarray(IDS)),
  actor: fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, fc.constantFrom(MAIN, CART, PAY)),
  driver: fc.constantFrom(CART, PAY),
  staffed: fc.boolean(),
  item: fc.integer({ min: 1, max: 3 }),
  text: fc.constantFrom("green", "007", "no", "null"),
});

function onward(task) {
  if (!task) return "add";
  if (task.status === "todo") return task.assignee ? "start" : "assign";
  if (task.status === "in_progress") return task.proofs.every(Boolean) ? "review" : "prove";
  return "done";
}

export function stepFor(choice, tasks) {
  const verb = choice.verb ?? onward(tasks[choice.id]);
  return { verb, ...STEPS[verb](verb, choice, tasks) };
}

/** A stored task in the model's terms. */
export function modelled({ status, assignee, depends_on = [], done_when, blocker }) {
  return { status, assignee, needs: depends_on, proofs: done_when.map(({ proof }) => proof), blocker };
}
