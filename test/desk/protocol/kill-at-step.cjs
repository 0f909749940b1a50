// Preloaded into the CLI, which it kills at step KILL_AT_STEP. A step is the moment before a file appears
// or goes, the end of a Git command that changes a repository, or the moment before the exit.
const childProcess = require("node:child_process");
const fs = require("node:fs");

const CHANGING_GIT = /\b(worktree (add|remove|prune)|branch -[dD]|update-ref|init)\b/;
let stepsLeft = Number(process.env.KILL_AT_STEP);

function step() {
  if (--stepsLeft === 0) process.kill(process.pid, "SIGKILL");
}

const PLACE_OF_TARGET = { renameSync: 1, linkSync: 1, unlinkSync: 0, rmSync: 0 };

for (const [name, place] of Object.entries(PLACE_OF_TARGET)) {
  const original = fs[name];
  fs[name] = (...args) => {
    const target = String(args[place]);
    if (!target.endsWith(".tmp") && !target.includes("/.deskmoot/index/")) step();
    return original(...args);
  };
}

process.on("exit", step);

const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  const child = spawn(program, args, options);
  if (CHANGING_GIT.test(args.join(" "))) child.on("exit", step);
  return child;
};
