import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../bench.ts";
import type { Tracker } from "./tracker.ts";

export const BACKLOG_VERSION = "1.49.3";

const FOLDER = join(import.meta.dirname, `../../node_modules/.cache/backlog.md-${BACKLOG_VERSION}`);
const PROGRAM = join(FOLDER, "node_modules/.bin/backlog");

/** The repository has no remote, so its default of fetching one costs it nothing. */
export function backlogMd(bench: Bench, count: number): Tracker {
  if (!existsSync(PROGRAM)) install();

  const cwd = bench.repository(undefined, { name: `backlog-${count}` }).path;
  const task = [PROGRAM, "task"];
  const tracker: Tracker = {
    name: "Backlog.md",
    cwd,
    list: () => [...task, "list", "--plain"],
    view: (number) => [...task, "view", `${number}`, "--plain"],
    retitle: (number, title) => [...task, "edit", `${number}`, "--title", title],
    add: (_number, title) => [...task, "create", title, "--ac", "npm test passes"],
  };

  bench.time([PROGRAM, "init", "shop", "--defaults"], cwd);
  bench.time([...tracker.add(1, "Fix bug 1"), "--assignee", "@driver"], cwd);
  copyFirstTask(cwd, count);
  return tracker;
}

function install(): void {
  const args = ["install", "--prefix", FOLDER, "--ignore-scripts", `backlog.md@${BACKLOG_VERSION}`];
  execFileSync("npm", args, { stdio: ["ignore", "ignore", "inherit"] });
}

/** Making each with `task create` would take hours, as that reads all the others. */
function copyFirstTask(repository: string, count: number): void {
  const fileOf = (number: number) => join(repository, `backlog/tasks/task-${number} - Fix-bug-${number}.md`);
  const first = readFileSync(fileOf(1), "utf8");

  for (let number = 2; number <= count; number++) {
    writeFileSync(fileOf(number), first.replace(/(?<=id: TASK-|title: Fix bug |ordinal: )1/g, `${number}`));
  }
}
