import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { PROJECT_ROOT } from "../../scripts/bundle.mjs";

let built = 0;

/** Builds a small program that imports from `./src/`, in a scratch world. Gives the argv that runs it. */
export function sourceProgram(world, contents) {
  const packages = join(world.root, "node_modules");
  if (!existsSync(packages)) symlinkSync(join(PROJECT_ROOT, "node_modules"), packages);

  const outfile = join(world.root, `program-${++built}.mjs`);
  const stdin = { contents, resolveDir: PROJECT_ROOT };
  buildSync({ stdin, outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
  return [process.execPath, outfile];
}
