import { existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build as esbuild } from "esbuild";
import { bundle, PROJECT_ROOT, prebuiltLocks } from "../../scripts/bundle.mjs";

/** Builds the CLI into a folder of this test run's own, so that runs at the same time never share a build. */
export default async function buildForTests(project) {
  const folder = mkdtempSync(join(tmpdir(), "deskmoot-build-"));
  symlinkSync(join(PROJECT_ROOT, "node_modules"), join(folder, "node_modules"));

  async function build() {
    project.provide("build", await bundleWhatBuilds(join(folder, "dist")));
    project.provide("herdr", await bundleHerdrStandIn(join(folder, "herdr.cjs")));
  }

  await build();
  project.onTestsRerun(build);
  return () => rmSync(folder, { recursive: true, force: true });
}

/** It is started hundreds of times, and as one file it starts in half the time. */
async function bundleHerdrStandIn(outfile) {
  const entry = join(PROJECT_ROOT, "test/integrations/herdr/stand-in/main.mjs");
  await esbuild({
    entryPoints: [entry],
    outfile,
    bundle: true,
    platform: "node",
    define: { "import.meta.url": JSON.stringify(pathToFileURL(entry)) },
    plugins: [prebuiltLocks],
  });
  return outfile;
}

/** A source file that is missing or broken fails only the commands that load it. The real build refuses it. */
export async function bundleWhatBuilds(folder, faults = new Map()) {
  try {
    const { program } = await bundle(folder, { plugins: [throwOnLoad(faults)] });
    return { program };
  } catch (error) {
    const known = faults.size;
    for (const { location, text } of error.errors ?? []) {
      if (!location) continue;
      faults.set(resolve(PROJECT_ROOT, location.file), `${location.file}:${location.line}: ${text}`);
    }
    return faults.size > known ? bundleWhatBuilds(folder, faults) : { failure: error.message };
  }
}

function throwOnLoad(faults) {
  return {
    name: "throw-on-load",
    setup(bundler) {
      bundler.onResolve({ filter: /^\..*\.(tsx?|css)$/ }, ({ path, resolveDir }) => {
        const file = resolve(resolveDir, path);
        if (existsSync(file)) return undefined;
        faults.set(file, `${file} does not exist.`);
        return { path: file };
      });

      // As CommonJS, it satisfies an import of any name.
      bundler.onLoad({ filter: /\.(tsx?|css)$/ }, ({ path }) => {
        if (!faults.has(path)) return undefined;
        return { contents: `module.exports = {}; throw new Error(${JSON.stringify(faults.get(path))});` };
      });
    },
  };
}
