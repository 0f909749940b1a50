import { join } from "node:path";
import { dump } from "js-yaml";
import type { User } from "./user.ts";
import { CHECK, type World } from "./world.ts";

/** `name` is unique, and no part of another. */
export type Errand = (user: User, name: string) => Promise<unknown>;

const STAGES = [
  { name: "plan", agent: "first", title: "Plan it" },
  { name: "left", agent: "first", title: "Write one half", from: "plan", type: "code" },
  { name: "right", agent: "second", title: "Write the other", from: "plan", type: "code" },
  { name: "test", run: `sh ${JSON.stringify(CHECK)} 0.05`, from: ["left", "right"] },
  { name: "review", agent: "second", title: "Review it", from: "test", type: "review" },
];

/** Work for agents. The words in capitals tell the agent how to behave. */
export function agentErrands(world: World): Errand[] {
  const workflow = join(world.folder, "workflow.yaml");
  world.write({ [workflow]: dump({ name: "halves", stages: STAGES }) });

  const run =
    (how: string, ...flags: string[]): Errand =>
    (user, name) =>
      user.type(["run", `Do ${name} ${how}`, ...flags]);
  const recipe =
    (recipe: string, ...flags: string[]): Errand =>
    (user, name) =>
      user.type(["orchestrate", "first", `Do ${name}`, "--recipe", recipe, ...flags]);

  return [
    run("well", "--merge"),
    run("and wait"),
    run("CARELESSLY", "--merge"),
    run("NUMBERED", "--merge"),
    run("NUMBERED", "--merge"),
    run("CONTESTED", "--merge"),
    run("CONTESTED", "--merge"),
    run("CARELESSLY", "--candidates", "3", "--merge"),
    run("CONTESTED", "--agent", "first", "--agent", "second"),
    (user, name) => user.type(["workflow", "run", workflow, "--label", name]),
    recipe("decompose-and-verify", "--merge"),
    recipe("review-panel"),
  ];
}

/** Short commands that write to the Desk. */
export function deskErrands(thread: string): Errand[] {
  const post: Errand = (user, name) =>
    user.save(`letter ${name}`, ["post", thread, "--from", "main@shop", "--body", `letter ${name}`]);
  const note: Errand = (user, name) =>
    user.save(`note ${name}`, ["workflow", "note", "diary", `note ${name}`]);
  const addTask: Errand = (user, name) =>
    user.save(`chore ${name}`, [
      "task",
      "add",
      "shop",
      `chore-${name}`,
      "--title",
      `chore ${name}`,
      "--coordinator",
      "main@shop",
      "--done-when",
      "Done",
    ]);

  return [post, post, post, note, addTask, (user) => user.readMail(), (user) => user.type(["gc"])];
}
