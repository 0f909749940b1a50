import { join } from "node:path";
import { PROJECT_ROOT } from "../../scripts/bundle.mjs";

/** Compiles `files` as a user's strict project would, and gives the compiler's complaints. */
export async function compile(world, cwd, files) {
  const modules = join(PROJECT_ROOT, "node_modules");
  const options = ["--strict", "--module", "nodenext", "--lib", "es2022", "--types", "node"];
  const argv = [
    join(modules, "typescript/bin/tsc"),
    ...options,
    "--typeRoots",
    join(modules, "@types"),
    ...files,
  ];

  const { stdout, stderr } = await world.spawn([process.execPath, ...argv], { cwd }).finished;
  return stdout + stderr;
}
