import { join } from "node:path";
import { PROJECT_ROOT } from "../../../scripts/bundle.mjs";

/** Compiles `files` as a user's strict project would, and gives the compiler's complaints. */
export async function compile(world, cwd, files, resolution = "nodenext") {
  const modules = join(PROJECT_ROOT, "node_modules");
  const output = ["--module", resolution === "bundler" ? "esnext" : resolution, "--target", "es2022"];
  const options = [
    "--strict",
    ...output,
    "--moduleResolution",
    resolution,
    "--lib",
    "es2022",
    "--types",
    "node",
  ];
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
