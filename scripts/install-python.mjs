// Installs the pinned uv and Poetry that the tests drive, and the wheels that their fixtures install offline.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const folder = join(import.meta.dirname, "../test/ecosystems/python/tools");
const installed = join(folder, ".installed");
const stampFile = join(installed, "stamp");

const lists = ["programs.txt", "wheels.txt"].map((name) => join(folder, name));
// A venv works only at the path where it was made.
const stamp = [installed, ...lists.map((list) => readFileSync(list, "utf8"))].join("\n");
const python = join(installed, "venv/bin/python3");

if (existsSync(python) && existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) process.exit();

if (process.argv.includes("--plan")) {
  console.log("uv, Poetry and some wheels, with pip, into test/ecosystems/python/tools");
} else {
  const run = (program, ...args) =>
    execFileSync(program, args, { stdio: ["ignore", process.stderr, process.stderr] });

  rmSync(installed, { recursive: true, force: true });
  run("python3", "-m", "venv", join(installed, "venv"));
  run(python, "-m", "pip", "install", "--quiet", "--requirement", lists[0]);
  run(
    python,
    "-m",
    "pip",
    "download",
    "--quiet",
    "--requirement",
    lists[1],
    "--dest",
    join(installed, "wheels"),
  );
  writeFileSync(stampFile, stamp);
}
