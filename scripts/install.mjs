// Installs the locked dependencies unless they are in place. It runs before there are any, so it needs none.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "..");
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), "utf8"));

function isInstalled([folder, { version, optional }]) {
  if (!existsSync(join(root, folder, "package.json"))) return optional === true;
  return readJson(folder, "package.json").version === version;
}

const locked = Object.entries(readJson("package-lock.json").packages).filter(([folder]) => folder !== "");

if (!locked.every(isInstalled)) {
  console.error("Installing the dependencies…");
  // The flags undo what an outer `npm install --global` or `npm pack --dry-run` leaves in the environment.
  const flags = [
    "--include=dev",
    "--ignore-scripts",
    "--global=false",
    "--location=project",
    "--dry-run=false",
  ];
  const { status } = spawnSync("npm", ["ci", ...flags], { cwd: root, stdio: ["ignore", 2, 2] });
  process.exitCode = status ?? 1;
}
